/* Runs the command from a shell, in a folder of its own that holds the example models. */
#include <dimexpr/context.h>

#include <criterion/criterion.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

typedef struct shell_case {
    const char *script;
    int status;
    const char *part; /* Of what it prints. */
} shell_case;

static void expect_case(const shell_case *want)
{
    char script[4096], output[16384];
    (void)snprintf(script, sizeof script,
                   "PATH='%s':$PATH; folder=$(mktemp -d) && cd \"$folder\" && cp '%s'/*.onnx . && (%s) 2>&1; "
                   "status=$?; rm -r \"$folder\"; exit $status",
                   COMMAND_FOLDER, EXAMPLES, want->script);
    FILE *shell = popen(script, "r");
    cr_assert_not_null(shell);
    output[fread(output, 1, sizeof output - 1, shell)] = '\0';
    int status = pclose(shell);
    cr_expect(WEXITSTATUS(status) == want->status && strstr(output, want->part),
              "`%s` gave status %d and:\n%s\nwant status %d and: %s", want->script, WEXITSTATUS(status),
              output, want->status, want->part);
}

static void expect_cases(const shell_case *cases, size_t count)
{
    for (size_t i = 0; i < count; i++)
        expect_case(&cases[i]);
}

Test(command, usage)
{
    static const shell_case cases[] = {
        {"dimexpr --version", 0, "dimexpr 1."},
        {"dimexpr --help 2>&-", 0, "explain MODEL TENSOR"},
        {"dimexpr check --help 2>&-", 0, "--assume COND"},
        {"dimexpr help prove", 0, "proof-steps"},
        {"dimexpr >/dev/null", 2, "usage:"},
        {"dimexpr chekc >/dev/null", 2, "there is no command 'chekc'"},
        {"dimexpr explain unet.onnx", 2, "TENSOR is missing"},
        {"dimexpr check unet.onnx fixed.onnx -o /dev/null", 2, "--output takes one model"},
        {"dimexpr check unet.onnx --runtime tvm", 2, "the only one is 'onnxruntime'"},
        {"dimexpr check unet.onnx --subst a=b", 2, "check has no option --subst"},
        {"dimexpr check -v unet.onnx", 2, "check has no option -v"},
        {"dimexpr check unet.onnx --bind", 2, "--bind needs a value"},
        {"dimexpr check unet.onnx -o --json; test $? = 2 && test ! -e ./--json", 0,
         "followed by the option --json"},
        {"dimexpr check unet.onnx --assume --bind=height=8", 2, "--assume needs a value"},
        {"dimexpr prove --batch -h", 2, "--batch needs a value"},
        {"dimexpr check unet.onnx --output=--json && test -e ./--json", 0, "ok: "},
        {"dimexpr simplify -n --assume '-n < 0' --subst -n=m", 0, "m\n"},
        {"dimexpr check unet.onnx --all=yes", 2, "--all takes no value"},
        {"dimexpr check unet.onnx --bind height", 2, "--bind needs NAME=VALUE"},
        {"dimexpr check unet.onnx --bind height=-8", 2, "height is a size, so it cannot be negative"},
        {"dimexpr check unet.onnx --bind height=8,height=16", 2, "height is given a value twice"},
        {"dimexpr check unet.onnx --assume height", 2, "must be a condition"},
        {"dimexpr check unet.onnx --input 'img=[1]'", 2, "the only one is 'image'"},
        {"dimexpr check unet.onnx --limit ranks=3", 2, "the limits are memory, "},
        {"dimexpr check unet.onnx --limit rank=3", 2, "rank limit of 3"},
        {"dimexpr check unet.onnx >/dev/full", 2, "cannot write to standard output"},
        {"dimexpr -h 2>&-", 0, "explain MODEL TENSOR"},
        {"dimexpr explain unet.onnx mask image", 2, "'image' is one argument too many"},
        {"dimexpr simplify n --json", 2, "simplify has no option --json"},
        {"dimexpr check unet.onnx --bind height=", 2, "height must be a whole number"},
        {"dimexpr check unet.onnx --bind height=8px", 2, "height must be a whole number"},
        {"dimexpr check unet.onnx --bind height=9223372036854775808", 2, "fits in 64 bits"},
        {"dimexpr check unet.onnx --bind \"'height=8\"", 2, "there is no input size named"},
        {"dimexpr check unet.onnx --limit rank=many", 2, "rank must be a whole number"},
        {"dimexpr \"$(printf 'a\\033b\\177')\"", 2, "no command 'a\\x1bb\\x7f'"},
        {"dimexpr check unet.onnx --all --json >/dev/full", 2, "cannot write to standard output"},
    };
    expect_cases(cases, DX_COUNT(cases));
}

Test(command, unreadable_files)
{
    static const shell_case cases[] = {
        {"dimexpr check absent.onnx", 2, "absent.onnx: cannot open the file: No such file"},
        {": >a; dimexpr check a", 2, "the file is empty"},
        {"head -c 1000 unet.onnx >a; dimexpr check a", 2, "cut off: it ends after 1000 bytes"},
        {"echo '<html>' >a; dimexpr check a", 2, "not an ONNX model"},
        {"printf 'PK\\003\\004' >a; dimexpr check a", 2, "zip archive is cut off"},
        {"dimexpr explain . x", 2, "it is a folder"},
        {"mkfifo a; dimexpr check a", 2, "pipe or device"},
        {"echo 'version https://git-lfs.github.com/spec/v1' >a; dimexpr check a", 2, "Git LFS pointer"},
        {"printf '\\010\\010\\077\\0' >a; dimexpr check a", 2, "not valid protobuf"},
        {"dimexpr explain absent.onnx mask", 2, "cannot open the file"},
    };
    expect_cases(cases, DX_COUNT(cases));
}

Test(command, check)
{
    static const shell_case cases[] = {
        {"dimexpr check unet.onnx", 0, "\noutputs\n  mask  float32[batch, 2, height, width]\n"},
        {"dimexpr check --all -- unet.onnx", 0, "down3/pool_out"},
        {"dimexpr check mistake.onnx", 1, "\n  at node attend (MatMul)\n"},
        {"dimexpr check mistake.onnx --json", 1, "\"context\": {\"dtype\": null, \"shape\": null}"},
        {"dimexpr check unet.onnx --json --bind=\"batch=2, 'height' = 16\" --bind width=8", 0,
         "\"image\": {\"dtype\": \"float32\", \"shape\": [2, 3, 16, 8]}"},
        {"dimexpr check unet.onnx --bind height=101", 1, "height=96 and height=104"},
        {"dimexpr check unet.onnx --assume 'height % 8 == 0'", 0, "requirements that the assumptions settle"},
        {"dimexpr check unet.onnx --input 'image=[n,1,h,w]'", 1, "at node stem/conv (Conv)"},
        {"dimexpr check unet.onnx --input 'image=[None,3,-1,?]' --bind image_2=8", 0,
         "[image_0, 2, 8, image_3]"},
        {"dimexpr explain unet.onnx down1/pool_out", 0, "height // 2  at node down1/pool (MaxPool)"},
        {"dimexpr explain unet.onnx masks", 2, "there is no tensor named 'masks'"},
        {"dimexpr explain mistake.onnx context", 1, "warning: the model has errors"},
        {"dimexpr check unet.onnx --bind depth=2", 2, "unet.onnx: there is no input size named 'depth'"},
        {"dimexpr check unet.onnx --json --assume 'height % 8 == 0'", 0,
         "\"settled\": [\n    {\"expr\": \"height % 8 == 0\""},
    };
    expect_cases(cases, DX_COUNT(cases));
}

Test(command, saving)
{
    static const shell_case cases[] = {
        {"chmod 640 unet.onnx; dimexpr check --all unet.onnx -o unet.onnx >a && dimexpr check --all "
         "unet.onnx | "
         "cmp - a && grep -q 'height // 8' unet.onnx && ls -l unet.onnx",
         0, "-rw-r-----"},
        {"dimexpr check mistake.onnx -o new; test ! -e new", 0, "nothing was written"},
        {"dimexpr check unet.onnx -o absent/new", 2, "cannot create the file"},
        {"mkfifo a; dimexpr check unet.onnx -o a", 2, "it is not a file"},
        /* A limit on the size of files stands in for a full disk. */
        {"cp unet.onnx old; (trap '' XFSZ; ulimit -f 4; dimexpr check unet.onnx -o unet.onnx); "
         "test $? = 2 && cmp old unet.onnx && ! ls -A | grep tmp",
         0, "cannot write the file"},
    };
    expect_cases(cases, DX_COUNT(cases));
}

Test(command, optimize)
{
    static const shell_case cases[] = {
        {"dimexpr --help 2>&-", 0, "optimize MODEL"},
        {"dimexpr optimize --help 2>&-", 0, "-o, --output FILE"},
        {"dimexpr optimize -o new", 2, "MODEL is missing"},
        {"dimexpr optimize heads.onnx", 2, "optimize needs a file to write"},
        {"dimexpr optimize heads.onnx unet.onnx -o new", 2, "'unet.onnx' is one argument too many"},
        {"dimexpr optimize heads.onnx -o new --json", 2, "optimize has no option --json"},
        {"dimexpr optimize heads.onnx -o new --runtime onnxruntime", 2, "optimize has no option --runtime"},
        {"dimexpr optimize heads.onnx -o new && dimexpr check new", 0, "float32[batch, 2*seq, 8]"},
        {"dimexpr optimize heads.onnx -o a && dimexpr optimize heads.onnx -o b && cmp a b", 0, ", from 22\n"},
        {"dimexpr optimize heads.onnx -o new --bind batch=2,seq=5 && ! grep -q Shape new && dimexpr check "
         "new",
         0, "float32[2, 10, 8]"},
        {"dimexpr optimize heads.onnx -o new --input 'tokens=[1, n, 8]' && dimexpr check new", 0,
         "float32[1, 2*n, 8]"},
        {"dimexpr optimize heads.onnx -o new --assume 'seq >= 2'", 0, "seq >= 2, as assumed"},
        {"dimexpr optimize unet.onnx -o new && dimexpr check new --bind height=12", 1, "height % 8 == 0"},
        {"chmod 640 heads.onnx; dimexpr optimize heads.onnx -o new && "
         "dimexpr optimize heads.onnx -o heads.onnx && cmp new heads.onnx && ls -l heads.onnx",
         0, "-rw-r-----"},
        {"cp heads.onnx real; ln -s real link; dimexpr optimize link -o link && test -L link && "
         "! cmp -s real heads.onnx",
         0, "ok: "},
    };
    expect_cases(cases, DX_COUNT(cases));
}

/* Gives the command's status only if the folder is as it was. */
#define LEAVES_ALL(command)                              \
    "before=$(ls -A; cksum *); " command "; status=$?; " \
    "test \"$before\" = \"$(ls -A; cksum *)\" && exit $status; exit 9"

Test(command, optimize_writes_nothing_on_failure)
{
    static const shell_case cases[] = {
        {LEAVES_ALL("dimexpr optimize mistake.onnx -o new"), 1, "cannot multiply the matrices"},
        {LEAVES_ALL("dimexpr optimize mistake.onnx -o mistake.onnx"), 1, "nothing was written"},
        {LEAVES_ALL("dimexpr optimize unet.onnx -o new --bind height=12"), 1, "height=8 and height=16"},
        {LEAVES_ALL("dimexpr optimize unet.onnx -o new --bind depth=8"), 2, "there is no input size named"},
        {LEAVES_ALL("dimexpr optimize detect.onnx -o new --bind u0=10"), 2, "u0 is known only at run time"},
        {LEAVES_ALL("dimexpr optimize heads.onnx -o new --assume 'seq > 2' --assume 'seq < 2'"), 2,
         "cannot hold together"},
        {LEAVES_ALL("dimexpr optimize unet.onnx -o new --limit rank=3"), 2, "rank limit of 3"},
        {LEAVES_ALL("dimexpr optimize absent.onnx -o unet.onnx"), 2, "absent.onnx: cannot open the file"},
        {"head -c 1000 unet.onnx >a; " LEAVES_ALL("dimexpr optimize a -o a"), 2, "cut off"},
        {LEAVES_ALL("dimexpr optimize unet.onnx -o absent/new"), 2, "absent/new: cannot create the file"},
        {LEAVES_ALL("dimexpr optimize unet.onnx -o ."), 2, "it is not a file"},
        {LEAVES_ALL("(trap '' XFSZ; ulimit -f 4; dimexpr optimize unet.onnx -o unet.onnx)"), 2,
         "cannot write the file"},
    };
    expect_cases(cases, DX_COUNT(cases));
}

#define FERMAT "(a + 1)**3 + (b + 1)**3 != c**3"

Test(command, formulas)
{
    static const shell_case cases[] = {
        {"dimexpr simplify '-n + 3*n'", 0, "2*n\n"},
        {"dimexpr simplify 'min(n, 512)' --assume 'n <= 512' | grep -x n", 0, "n\n"},
        {"dimexpr simplify 'S0*S0*S1' --subst 'S0*S1=T' --bind S0=2", 0, "2*T\n"},
        {"dimexpr simplify 'a - b' --subst a=b --subst b=a", 0, "b - a\n"},
        {"dimexpr simplify 'n + 1' --bind 'n=2**64'", 0, "18446744073709551617\n"},
        {"dimexpr simplify 'a +* b'", 2, "column 4"},
        {"dimexpr simplify 'a // b' --bind b=0", 2, "division by zero"},
        {"dimexpr simplify 'broadcast(a, 8)' --bind a=3", 2, "error: "},
        {"dimexpr simplify n --bind n=m", 2, "n must be a whole number"},
        {"dimexpr prove 'n*n >= n'", 0, "proved\n"},
        {"dimexpr prove 'n > 1' --assume 'n >= 1'", 1, "refuted: it fails at n=1\n"},
        {"dimexpr prove 'n + 1'", 2, "a condition such as"},
        {"dimexpr prove 'n > 1' --assume 'n < 3' --assume 'n > 5'", 2, "cannot hold together with `n < 3`"},
        {"dimexpr simplify n --bind n=-1", 2, "n must be a whole number"},
        {"dimexpr simplify n --bind 'n=1+'", 2, "--bind 'n=1+': "},
        {"dimexpr simplify n --bind n=3 --assume 'n > 5'", 2, "cannot hold together"},
        {"dimexpr simplify n --assume 'n >'", 2, "error: n >: "},
        {"dimexpr simplify n --subst 'n+=1' --bind n=1", 2, "--subst 'n+=1': "},
        {"dimexpr prove ''", 2, "error: column 1"},
        {"dimexpr prove 'a + b > 0'", 1, "refuted: it fails at a=0, b=0\n"},
        {"dimexpr prove '" FERMAT "'", 1, "unknown: no proof and no counterexample"},
    };
    expect_cases(cases, DX_COUNT(cases));
}

Test(command, batch)
{
#define BATCH(lines) "printf '" lines "' | tr @ '\"' | dimexpr prove --batch -"
    static const shell_case cases[] = {
        {BATCH("\\357\\273\\277{@claim@: @n >= 0@}\\r\\n\\r\\n{@assume@: [@n < 1@], @claim@: @n > 0@}"), 0,
         "{\"verdict\": \"proved\"}\n{\"verdict\": \"refuted\", \"counterexample\": {\"n\": 0}}\n"},
        {BATCH("oops\\n{@claim@: @1 < 2@}"), 0, "\"}\n{\"verdict\": \"proved\"}\n"},
        {BATCH("{@claim@: @n +@}"), 0, "{\"verdict\": \"error\", \"error\": \"claim: column 4"},
        {BATCH("{@claim@: @n > 0@, @assume@: @n > 1@}"), 0, "assume: needs a list"},
        {BATCH("{@claim@: @n > 0@, @assume@: [@n < 0@]}"), 0, "the assumptions cannot hold together"},
        {"dimexpr prove --batch .", 2, "cannot read the file"},
        {"dimexpr prove --batch absent", 2, "absent: cannot read the file: No such file"},
        {"dimexpr prove --batch - 'n > 0'", 2, "from the file alone"},
        {"dimexpr prove --batch - --assume 'n > 0'", 2, "from the file alone"},
        {"echo '{\"claim\": \"a + b > 0\"}' >a; dimexpr prove --batch a", 0, "{\"a\": 0, \"b\": 0}}\n"},
        {BATCH("{@claim@: @" FERMAT "@}"), 0, "{\"verdict\": \"unknown\"}\n"},
        {BATCH("{@claim@: @n > 0@, @assumptions@: []}"), 0,
         "assumptions: there is no such key; the nearest is 'assume'"},
        {BATCH("{@Claims@: @n > 0@}"), 0, "the nearest is 'claim'"},
        {BATCH("{@claim@: @n > 0@, @id@: 1}"), 0, "id: there is no such key; the keys are"},
        {BATCH("{@claim@: @n > 0@, @assume@: [@n > 1@], @assume@: []}"), 0, "duplicate object key"},
        {BATCH("{@claim@: 7}"), 0, "claim: needs a condition in a string"},
        {BATCH("{@claim@: @n > 0@, @assume@: [@n@]}"), 0, "assume: needs a condition in a string"},
        {BATCH("{@claim@: @n // 0 > 0@}"), 0, "\"verdict\": \"error\", \"error\": \"claim: "},
        {BATCH("{}\\n{}") " --limit ranks=3", 2, "there is no limit named 'ranks'"},
        {BATCH("{}\\n{}") " >/dev/full", 2, "cannot write to standard output"},
    };
    expect_cases(cases, DX_COUNT(cases));
}

Test(command, cost)
{
    static const shell_case cases[] = {
        {"dimexpr cost unet.onnx --bind batch=2,height=64,width=32", 0, "256 KiB   262144 bytes"},
        {"dimexpr cost unet.onnx --json", 0, "\"peak_bytes\": \"64*batch*height*width\""},
        {"dimexpr cost detect.onnx --json", 0, "\"upper_bounds\": [\n    \"peak_bytes\""},
        {"dimexpr cost mistake.onnx >/dev/null", 1, "error: "},
        {"dimexpr cost unet.onnx --bind height=101", 1, "the nearest sizes that work"},
        {"dimexpr cost unet.onnx --plot a.svg >/dev/null && cat a.svg", 0, "Peak against width"},
        {"dimexpr cost unet.onnx --plot unet.onnx; dimexpr check unet.onnx", 0, "must end in .svg"},
        {"dimexpr cost unet.onnx --plot no/a.svg", 2, "no/a.svg: cannot"},
    };
    expect_cases(cases, DX_COUNT(cases));
}

Test(command, sizes)
{
    static const shell_case cases[] = {
        {"dimexpr check unet.onnx --strict --bind $(dimexpr sizes unet.onnx)", 0, "ok: "},
        {"dimexpr sizes unet.onnx --json | tr -d ' \\n'", 0,
         "{\"sizes\":[{\"batch\":1,\"height\":8,\"width\":8}]"},
        {"dimexpr sizes unet.onnx --sample 7 | sort -u | wc -l", 0, "7"},
        {"dimexpr sizes unet.onnx --largest \"'batch'\" --assume 'batch < 9' 2>&-", 0, "batch=8,"},
        {"dimexpr sizes unet.onnx --largest batch >/dev/null", 1, "batch has no largest value"},
        {"dimexpr sizes unet.onnx --memory 1KiB --json", 1,
         "\"problem\": \"no sizes fit in 1.00 KiB: the weights"},
        {"dimexpr sizes unet.onnx --largest hight", 2, "'height'"},
        {"dimexpr sizes unet.onnx --largest batch --bind batch=2", 2, "batch is bound"},
        {"dimexpr sizes unet.onnx --trtexec --json --bind batch=1,height=8,width=8", 0,
         "--maxShapes=image:1x3x8x8\","},
        {"dimexpr sizes unet.onnx --memory 8G", 2, "such as 1048576, 500MB or 1.5GiB"},
        {"dimexpr sizes unet.onnx --sample 0", 2, "from 1 to 10000"},
        {"dimexpr sizes unet.onnx --sample 2 --trtexec", 2, "give only one of"},
        {"dimexpr sizes mistake.onnx", 1, "error: "},
    };
    expect_cases(cases, DX_COUNT(cases));
}
