#include "source.h"

#include "model.h"
#include "output.h"

#include <assert.h>
#include <stdbool.h>
#include <string.h>
#include <sys/param.h>

#define QUOTE(text) #text
#define DIGITS(name) QUOTE(name)
#define CONSTANT(name) #name " = " QUOTE(name) "\n"
#define MARK "# Synthetic example written by opscope-demo\n"

/* A line that starts with - has a planted problem, and the one with + below it is the fix. */
/* clang-format off */
static const char readme_text[] = MARK
    "\n"
    "All data in this folder is synthetic. No job ran and no device was measured: times and counters\n"
    "come from a simple cost model. Do not quote them as the performance of any hardware.\n"
    "\n"
    "Each `synthetic_rank<R>_ascend_pt` folder imitates the torch_npu profile of one rank of a\n"
    "transformer job. Any call stacks point into `train.py` and `model.py` by absolute path, so\n"
    "generate the folder again instead of moving it. `opscope-demo --help` lists the planted problems.\n";

static const char train_text[] = MARK
    "import os\n"
    "\n"
    "import torch\n"
    "import torch.nn.functional as F\n"
    "import torch_npu\n"
    "from torch.nn.parallel import DistributedDataParallel\n"
    "from torch.profiler import record_function\n"
    "from torch_npu import profiler\n"
    "\n"
    "from model import SEQUENCE, VOCABULARY, Transformer\n"
    "\n"
    CONSTANT(BATCH)
    "-torch_npu.npu.config.allow_internal_format = \"USE_NZ\" in os.environ\n"
    "+torch_npu.npu.config.allow_internal_format = False\n"
    "\n"
    "\n"
    "def train(steps):\n"
    "    torch.distributed.init_process_group(\"hccl\")\n"
    "    torch.npu.set_device(int(os.environ[\"LOCAL_RANK\"]))\n"
    "    model = DistributedDataParallel(Transformer().to(\"npu\", torch.bfloat16))\n"
    "    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-4, fused=True)\n"
    "    data = torch.randint(VOCABULARY, (steps, 2, BATCH, SEQUENCE))\n"
    "    loader = torch.utils.data.DataLoader(data, None, num_workers=2, pin_memory=True)\n"
    "    history = []\n"
    "    with profiler.profile(with_stack=True, with_modules=True) as capture:\n"
    "        for batch in loader:\n"
    "            with record_function(\"prepare\"):\n"
    "                tokens, targets = batch.to(\"npu\", non_blocking=True)\n"
    "                optimizer.zero_grad(set_to_none=False)\n"
    "            with record_function(\"forward_pass\"):\n"
    "                logits = model(tokens)\n"
    "            with record_function(\"loss\"):\n"
    "                loss = F.cross_entropy(logits, targets.flatten())\n"
    "            mark = torch_npu.npu.mstx.range_start(\"backward_pass\")\n"
    "            loss.backward()\n"
    "            torch_npu.npu.mstx.range_end(mark)\n"
    "            with record_function(\"gradient_norms\"):\n"
    "                grads = [p.grad for p in model.parameters()]\n"
    "-                history.append([g.square().sum().item() for g in grads])\n"
    "+                history.append(torch._foreach_norm(grads))\n"
    "            optimizer.step()\n"
    "            torch.npu.synchronize()\n"
    "            capture.step()\n"
    "\n"
    "\n"
    "if __name__ == \"__main__\":\n"
    "    train(steps=1000)\n";

static const char model_text[] = MARK
    "import torch\n"
    "import torch_npu\n"
    "from torch import nn\n"
    "\n"
    CONSTANT(LAYERS) CONSTANT(HIDDEN) CONSTANT(HEADS) CONSTANT(MLP_WIDTH)
    CONSTANT(SEQUENCE)
    "-VOCABULARY = " DIGITS(ODD_VOCABULARY) "\n"
    "+VOCABULARY = " DIGITS(PADDED_VOCABULARY) "\n"
    "PAD = 0\n"
    "\n"
    "\n"
    "class RMSNorm(nn.Module):\n"
    "    def __init__(self):\n"
    "        super().__init__()\n"
    "        self.weight = nn.Parameter(torch.ones(HIDDEN))\n"
    "\n"
    "    def forward(self, x):\n"
    "        return torch_npu.npu_rms_norm(x, self.weight)[0]\n"
    "\n"
    "\n"
    "class Attention(nn.Module):\n"
    "    def __init__(self):\n"
    "        super().__init__()\n"
    "        self.qkv = nn.Linear(HIDDEN, 3 * HIDDEN, bias=False)\n"
    "        self.projection = nn.Linear(HIDDEN, HIDDEN, bias=False)\n"
    "        self.register_buffer(\"mask\", torch.ones(SEQUENCE, SEQUENCE).triu(1).bool())\n"
    "\n"
    "    def forward(self, x):\n"
    "        qkv = self.qkv(x).view(-1, SEQUENCE, 3, HEADS, HIDDEN // HEADS)\n"
    "        q, k, v = qkv.permute(2, 0, 3, 1, 4).contiguous()\n"
    "        y = torch_npu.npu_fusion_attention(q, k, v, HEADS, \"BNSD\", atten_mask=self.mask)[0]\n"
    "        y = y.transpose(1, 2).contiguous()\n"
    "        return self.projection(y.view(-1, HIDDEN))\n"
    "\n"
    "\n"
    "class MLP(nn.Module):\n"
    "    def __init__(self):\n"
    "        super().__init__()\n"
    "        self.up = nn.Linear(HIDDEN, 2 * MLP_WIDTH, bias=False)\n"
    "        self.down = nn.Linear(MLP_WIDTH, HIDDEN, bias=False)\n"
    "\n"
    "    def forward(self, x):\n"
    "        x = self.up(x)\n"
    "        x = torch_npu.npu_swiglu(x)\n"
    "        return self.down(x)\n"
    "\n"
    "\n"
    "class Block(nn.Module):\n"
    "    def __init__(self):\n"
    "        super().__init__()\n"
    "        self.attention_norm, self.attention = RMSNorm(), Attention()\n"
    "        self.mlp_norm, self.mlp = RMSNorm(), MLP()\n"
    "\n"
    "    def forward(self, x):\n"
    "        x = x + self.attention(self.attention_norm(x))\n"
    "        return x + self.mlp(self.mlp_norm(x))\n"
    "\n"
    "\n"
    "class Transformer(nn.Module):\n"
    "    def __init__(self):\n"
    "        super().__init__()\n"
    "        self.words = nn.Embedding(VOCABULARY, HIDDEN)\n"
    "        self.places = nn.Embedding(SEQUENCE + 1, HIDDEN)\n"
    "        self.blocks = nn.ModuleList(Block() for _ in range(LAYERS))\n"
    "        self.norm = RMSNorm()\n"
    "        self.head = nn.Linear(HIDDEN, VOCABULARY, bias=False)\n"
    "\n"
    "    def forward(self, tokens):\n"
    "-        positions = tokens.ne(PAD).cumsum(1)\n"
    "+        positions = tokens.ne(PAD).cumsum(1, dtype=torch.int32)\n"
    "        x = self.words(tokens.flatten())\n"
    "        x = x + self.places(positions.flatten())\n"
    "        for block in self.blocks:\n"
    "            x = block(x)\n"
    "        return self.head(self.norm(x))\n";
/* clang-format on */

static struct {
    const char *name;
    const char *both_versions;
    char text[MAX(sizeof train_text, sizeof model_text)]; /* filled by source_write */
} files[] = {{"README.md", readme_text, ""}, {"train.py", train_text, ""}, {"model.py", model_text, ""}};

static void choose_lines(char *text, const char *both_versions, char sign) {
    for (const char *line = both_versions; *line; line += strcspn(line, "\n") + 1) {
        if (*line == sign)
            line++;
        else if (*line == '-' || *line == '+')
            continue;
        strncat(text, line, strcspn(line, "\n") + 1);
    }
}

/* The names are common ones: `opscope-demo .` must not destroy a real project's files. */
static void refuse_foreign_file(const char *folder, const char *name) {
    char path[PATH_MAX];
    output_path(path, "%s/%s", folder, name);
    FILE *stream = fopen(path, "rb");
    if (!stream)
        return;
    char line[sizeof MARK];
    bool foreign = fgets(line, sizeof line, stream) && strcmp(line, MARK) != 0;
    fclose(stream);
    if (foreign)
        output_fail(path, "it exists and is not a demo file; choose another folder");
}

void source_write(const char *folder, bool with_problems) {
    for (size_t i = 0; i < COUNT(files); i++)
        refuse_foreign_file(folder, files[i].name);
    for (size_t i = 0; i < COUNT(files); i++) {
        choose_lines(files[i].text, files[i].both_versions, with_problems ? '-' : '+');
        Output output;
        output_open(&output, folder, files[i].name);
        fputs(files[i].text, output.stream);
        output_close(&output);
    }
}

/* A line belongs to the latest `def` above it, unless an unindented statement has come since. */
static SourceFrame frame_at(const char *file, const char *text, const char *position) {
    SourceFrame frame = {.file = file};
    for (const char *line = text; line <= position; line += strcspn(line, "\n") + 1) {
        const char *statement = line + strspn(line, " ");
        frame.line++;
        if (strncmp(statement, "def ", strlen("def ")) == 0)
            frame.function = statement + strlen("def ");
        else if (statement == line && *line != '\n')
            frame.function = "<module>";
    }
    assert(frame.function);
    frame.function_length = (int)strcspn(frame.function, "(");
    return frame;
}

SourceFrame source_find(const char *code) {
    SourceFrame frame = {0};
    for (size_t i = 0; i < COUNT(files); i++) {
        const char *match = strstr(files[i].text, code);
        if (match) {
            assert(!frame.file && !strstr(match + 1, code));
            frame = frame_at(files[i].name, files[i].text, match);
        }
    }
    assert(frame.file);
    return frame;
}
