# Writes a synthetic trace, and into the file `total` the nanoseconds of its kernels.
#
#     awk -v in_object=0|1 -v ranked=0|1 -v form=kineto|ascend -v launches=N -v per_step=N -v depth=N
#         -v total=FILE -f trace.awk
#
# Each launch leaves a few Python frames and enters others, so that each launch of a step has its own stack.
# The steps make the same calls, with other times. Kineto writes a span for each frame; Ascend writes the whole
# stack into each operator.

function pick(count) {
    seed = seed * 48271 % 2147483647
    return seed % count
}

# Like pick, but the same in every step.
function choose(count) {
    program = program * 16807 % 2147483647
    return program % count
}

function us(ns) {
    return sprintf("%.3f", ns / 1000)
}

function kineto_span(category, name, pid, tid, start, duration, args) {
    printf "  {\n    \"ph\": \"X\", \"cat\": \"%s\", \"name\": \"%s\", \"pid\": %d, \"tid\": %d,\n" \
           "    \"ts\": %s, \"dur\": %s,\n    \"args\": {\n      %s\n    }\n  },\n",
           category, name, pid, tid, us(start), us(duration), args
}

function kineto_flow(phase, pid, tid, time) {
    printf "  {\n    \"ph\": \"%s\", \"id\": %d, \"pid\": %d, \"tid\": %d, \"ts\": %s,\n" \
           "    \"cat\": \"ac2g\", \"name\": \"ac2g\"\n  },\n", phase, launch, pid, tid, us(time)
}

function kineto_launch(op, start, duration) {
    kineto_span("cpu_op", "aten::op" op, HOST, HOST, now, 9000 + pick(900),
                "\"External id\": " launch ", \"Sequence number\": " launch ", \"Fwd thread id\": 0, " \
                "\"Input type\": [\"float\", \"float\"], \"Input Dims\": [[" 8 * (1 + pick(64)) ", 4096], [4096]]")
    kineto_span("cuda_runtime", "cudaLaunchKernel", HOST, HOST, now + 1000 + pick(900), 4000 + pick(900),
                "\"External id\": " launch ", \"cbid\": 211, \"correlation\": " launch)
    kineto_flow("s", HOST, HOST, now + 2000)
    kineto_span("kernel", "void synthetic::elementwise_kernel" op "<4, synthetic::Functor<float>, " \
                "synthetic::Array<char*, 3> >(int, synthetic::Functor<float>, synthetic::Array<char*, 3>)",
                0, 7, start, duration,
                "\"External id\": " launch ", \"queued\": 0, \"device\": 0, \"context\": 1, \"stream\": 7, " \
                "\"correlation\": " launch ", \"registers per thread\": " 16 + op % 48 ", \"shared memory\": 0, " \
                "\"grid\": [" 1 + pick(512) ", 1, 1], \"block\": [128, 1, 1]")
    kineto_flow("f", 0, 7, start)
}

function ascend_event(phase, name, pid, time, rest) {
    printf "{\"ph\": \"%s\", \"name\": \"%s\", \"pid\": %d, \"tid\": 2, \"ts\": \"%s\", ", phase, name, pid, us(time)
    print rest "},"
}

function ascend_launch(op, start, duration) {
    ascend_event("X", "aten::op" op, HOST, now,
                 "\"dur\": 9.5, \"cat\": \"cpu_op\", \"args\": {\"Call stack\": \"" stack[level] "\"}")
    ascend_event("s", "torch_to_npu", HOST, now, "\"id\": " launch ", \"cat\": \"async_npu\"")
    ascend_event("f", "torch_to_npu", 0, start, "\"id\": " launch ", \"cat\": \"async_npu\"")
    ascend_event("X", "aclnnOp" op "_Kernel_Op" op, 0, start,
                 "\"dur\": " us(duration) ", \"args\": {\"Task Type\": \"AI_CORE\", \"Task Id\": " launch "}")
}

function enter_frame(    id) {
    id = choose(400)
    frame[++level] = (id % 4 ? "torch/nn/modules/layer" : "synthetic/model") id ".py(" 10 + id "): forward"
    entered[level] = now += 200 + pick(500)
    if (form == "ascend")
        stack[level] = frame[level] (level > 1 ? ";\\r\\n" stack[level - 1] : "")
}

function leave_frame() {
    now += 100 + pick(300)
    if (form == "kineto")
        kineto_span("python_function", frame[level], HOST, HOST, entered[level], now - entered[level],
                    "\"Python parent id\": " level - 1 ", \"Python id\": " ++frames ", \"Ev Idx\": " frames)
    level--
}

BEGIN {
    HOST = 4242
    seed = 1
    now = 5e12
    if (in_object)
        print "{\n\"schemaVersion\": 1," (ranked ? "\n\"distributedInfo\": {\"backend\": \"nccl\", \"rank\": 0}," : "")
    print in_object ? "\"traceName\": \"synthetic\",\n\"traceEvents\": [" : "["
    for (launch = 1; launch <= launches; launch++) {
        if (launch % per_step == 1)
            program = 1
        while (level < depth)
            enter_frame()
        now += 300
        duration = 1000 + pick(9000)
        sum += duration
        if (form == "kineto")
            kineto_launch(choose(200), now + 20000 + pick(900), duration)
        else
            ascend_launch(choose(200), now + 20000 + pick(900), duration)
        now += 11000
        for (leaving = launch % per_step && launch < launches ? 1 + choose(5) : depth; leaving > 0; leaving--)
            leave_frame()
    }
    print "{\"ph\": \"M\", \"name\": \"process_name\", \"pid\": " HOST ", \"tid\": 0, \"args\": {\"name\": \"synthetic\"}}"
    print in_object ? "],\n\"baseTimeNanoseconds\": 1735632360000000000\n}" : "]"
    printf "%.0f\n", sum >total
}
