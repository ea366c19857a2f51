"""What record.py tries on a release. Changing this file changes no release that is pinned already."""

# The structs whose comments say that later releases may add fields at the end.
GROWING_STRUCTS = [
    "dx_binding",
    "dx_caveat",
    "dx_cost_options",
    "dx_diagnostic",
    "dx_emit_options",
    "dx_format",
    "dx_omission",
    "dx_operator_change",
    "dx_operator_work",
    "dx_peak",
    "dx_reduction",
    "dx_requirement",
    "dx_run_options",
    "dx_runtime_size",
    "dx_sizes_options",
    "dx_unfreeze_options",
]

# The arguments of the examples that take any. They run among the models.
EXAMPLE_ARGUMENTS = {"program.c": ["tagger.pt2"]}

# Graphs in ONNX's text syntax. They join the models of docs/examples.
MODELS = {
    "names": r"""names (float["batch size", "长度", "a'b\\c"] x, float["lambda", "x.1", "2d"] y,
                        float[?, "None"] z) => (float[?, ?] flat, float[?, ?, ?] twice, float[?, ?] turned) {
        flat = Flatten<axis = 2>(x)
        twice = Concat<axis = 0>(y, y)
        turned = Transpose(z)
    }""",
    "formulas": """formulas (float[batch, past, 8] cache, float[batch, seq, 8] tokens,
                             float[rows, 1, 8] scale, float[batch, "past + seq"] mask)
                    => (float[?, ?, ?] pooled, float[?, ?, ?] head)
                    <int64[1] zero = {0}, int64[1] one = {1}, int64[1] five = {5}, int64[1] last = {-1},
                     int64[3] fours = {0, -1, 4}> {
        joined = Concat<axis = 1>(cache, tokens)
        column = Unsqueeze(mask, last)
        masked = Mul(joined, column)
        scaled = Mul(masked, scale)
        head = Slice(scaled, zero, five, one)
        tail = Slice(joined, five, last, one)
        split = Reshape(joined, fours)
        turned = Transpose<perm = [0, 2, 1]>(joined)
        pooled = MaxPool<kernel_shape = [3], strides = [2]>(turned)
        shape = Shape<start = 1, end = 2>(joined)
        rest = Mod(shape, five)
        filler = ConstantOfShape(rest)
    }""",
    "run_time": """run_time (float[n, 4] x, int64[2] target, int64 limit, int64[1] k)
                    => (int64[2, found] where, float[?, ?] reshaped, int64[?] counted, float[?, ?] best)
                    <int64 zero = {0}, int64 two = {2}> {
        where = NonZero(x)
        doubled = Concat<axis = 1>(where, where)
        reshaped = Reshape(x, target)
        counted = Range(zero, limit, two)
        best, places = TopK<axis = 0>(x, k)
    }""",
    "control": """control (float[n, 2] x, float[m, 2] y, bool flag)
                  => (float[?, ?] chosen, float[?, ?] grown, seq(float[?, ?]) pieces)
                  <int64 zero = {0}, int64 four = {4}, bool always = {1}> {
        shape = Shape(x)
        rows = Gather(shape, zero)
        long = Greater(rows, four)
        chosen = If(long) <then_branch = yes () => (float[?, ?] a) { a = Relu(x) },
                           else_branch = no () => (float[?, ?] b) { b = Neg(y) }>
        either = If(flag) <then_branch = yes () => (float[?, ?] c) { c = Relu(x) },
                           else_branch = no () => (float[?, ?] d) { d = Neg(y) }>
        grown, stacked = Loop(rows, always, y) <
            body = step (int64 i, bool go, float[?, ?] so_far)
                   => (bool on, float[?, ?] more, float[?, ?] each) {
                on = Identity(go)
                more = Concat<axis = 0>(so_far, x)
                each = Neg(y)
            }>
        doubled = local.Twice(chosen)
        pieces = SequenceConstruct(x, doubled)
        perhaps = Optional(x)
    }
    <domain: "local", opset_import: ["" : 18]>
    Twice (a) => (b) { b = Concat<axis = 0>(a, a) }""",
    # An operator with no rule takes its declared sizes, so here the stored text alone decides the shapes.
    "custom": """custom (float["batch size", n] x) => (float[?, ?] z)
                 <float["2*'batch size'", "max(n // 2, 3) + n % 4"] y> {
        y = local.Unheard(x)
        z = Concat<axis = 1>(y, y)
    }""",
    "faults": """faults (float[n, 3] x, int64[n, 3] i, float[k] v) => (float[?, ?] mixed)
                 <float[n, 7] misdeclared, int64[1] two = {2}, int64[1] three = {3}> {
        mixed = Add(x, i)
        no_axis = Softmax<axis = 5>(x)
        ranks = Gemm(v, x)
        no_attribute = Concat(x, x)
        too_many = Relu(x, x)
        misdeclared = Relu(x)
        [first] pair = Reshape(v, two)
        [second] triple = Reshape(v, three)
    }""",
}

# The name of each annotated model, with the model and the options that make it.
ANNOTATED = {name: [name] for name in ["unet", "names", "formulas", "run_time", "control", "custom"]} | {
    "unet_bound": ["unet", "--bind", "height=16"],
    "fixed_dynamic": ["fixed", "--input", "image=[1, 3, 'image height', 2*'image height' + 1]"],
}

# Each is stored as dimexpr prints it, before and after simplifying, in both spellings.
FORMULAS = [
    "0",
    "-7",
    "2**100*a - 2**70",
    "-a",
    "-(-a) - (b - c) - -3",
    "-a**2 + (-b)**3",
    "1/a",
    "a**-2",
    "3/4*a + b/(c + 1)",
    "a*(b*c)*(a + 1)**2",
    "max(a, b, 3) - min(a, 2*b, c)",
    "broadcast(a, b)",
    "broadcast(a, b, c) + 1",
    "(a - 7) // 2 + (a - 7) % 3",
    "a // -2 + a % -3",
    "-a // 2 - -(a // 2)",
    "2*(a // 2) + 2*a // 3 + a // (b*c)",
    "a // b // c + a // (b // c)",
    "a % b*c",
    "ceiling(a/3) + floor(b/2)",
    "a if b > 3 else c",
    "1 + (a // b if b != 0 else 2 if a == 0 else 3)",
    "True",
    "False",
    "a == b",
    "a != b",
    "a < b <= c",
    "a >= b > c",
    "not a % 2 == 0",
    "b == 0 or a % b == 0",
    "(a > 1 or b > 1) and c > 1 or a == c",
    "'batch size'*'lambda' + 'x.1' - '2d'",
    "长度 + 2*'a + b'",
    r"'a\'b\\c' + 2*'tab\there\n\x1b'",
    "max('max', 'Add') + 'True'",
    "Add(S0, Mul(S1, -2), 1)",
    "Mul(S0, 1 / (S1))",
    "Max(Min(S0, 4), Broadcast(S0, S1), Div(S0, 2))",
]

# Shell lines, which run among the models. What `simplify` prints is pinned, so each result has one spelling.
COMMANDS = [
    "dimexpr",
    "dimexpr --version",
    "dimexpr --help",
    "dimexpr -h",
    "dimexpr help check",
    "dimexpr no-such-command",
    "dimexpr check",
    "dimexpr check -h",
    "dimexpr check --help",
    "dimexpr check unet.onnx",
    "dimexpr check --all -- unet.onnx",
    "dimexpr check mistake.onnx",
    "dimexpr check absent.onnx",
    "echo junk >junk.onnx && dimexpr check junk.onnx",
    "dimexpr check unet.onnx --no-such-option",
    "dimexpr check unet.onnx --bind nothing=1",
    "dimexpr check unet.onnx --bind batch=1,height=100 --bind width=32",
    "dimexpr check unet.onnx --assume 'height < 4' --assume 'height > 4'",
    "dimexpr check unet.onnx --limit rank=2",
    "dimexpr check unet.onnx -o saved.onnx",
    "dimexpr check unet.onnx --output saved.onnx",
    "dimexpr check mistake.onnx --output=saved.onnx",
    "dimexpr check mistake.onnx --json",
    "dimexpr check faults.onnx --json",
    "dimexpr check custom.onnx --json",
    "dimexpr check control.onnx --json --bind=n=2,m=3",
    "dimexpr check names.onnx --json --bind \"'batch size'=2\"",
    "dimexpr check fixed.onnx --json --input 'image=[batch,3,8,8]'",
    "dimexpr check fixed.onnx --json --input 'image=[batch,3,8,8]' --assume 'batch == 1'",
    "dimexpr check fixed.onnx --json --input 'image=float32[batch,3,8,8]' --bind batch=2",
    "dimexpr check unet.onnx --strict",
    "dimexpr check fixed.onnx --strict --runtime onnxruntime --read-external",
    "dimexpr check unet.onnx --runtime nothing",
    "dimexpr check custom.onnx mistake.onnx --json",
    "dimexpr check detect.onnx --json",
    "dimexpr check tagger.pt2 --json --input 'tokens=[2,8]'",
    "dimexpr check segment.json --input 'x=[1,3,32,32]'",
    "dimexpr check tagger.pt2 -o saved.onnx",
    "dimexpr explain --help",
    "dimexpr explain unet.onnx mask --runtime onnxruntime --read-external",
    "dimexpr explain unet.onnx mask --assume 'height >= 8' --bind batch=1 --limit steps=1000000",
    "dimexpr explain fixed.onnx logits --input 'image=[1,3,h,w]'",
    "dimexpr explain mistake.onnx scores_out",
    "dimexpr explain unet.onnx nothing",
    "dimexpr cost --help",
    "dimexpr cost heads.onnx --json --all --bind batch=2,seq=8",
    "dimexpr cost custom.onnx --json --bind \"'batch size'=2,n=8\"",
    "dimexpr cost unet.onnx --plot unet.svg --assume 'height <= 64' --limit steps=1000000",
    "dimexpr cost fixed.onnx --input 'image=[1,3,8,8]' --runtime onnxruntime --read-external",
    "dimexpr cost mistake.onnx",
    "dimexpr sizes --help",
    "dimexpr sizes unet.onnx --json",
    "dimexpr sizes unet.onnx --json --largest height --assume 'height <= 100' --bind batch=1,width=8",
    "dimexpr sizes unet.onnx --json --trtexec --bind batch=1,height=8,width=8",
    "dimexpr sizes unet.onnx --sample 3 --memory 1GiB --limit steps=1000000",
    "dimexpr sizes fixed.onnx --input 'image=[1,3,h,w]' --runtime onnxruntime --read-external",
    "dimexpr sizes unet.onnx --json --memory 1",
    "dimexpr sizes unet.onnx --largest nothing",
    "dimexpr optimize --help",
    "dimexpr optimize heads.onnx -o small.onnx --bind batch=1 --assume 'seq >= 1' --limit steps=1000000",
    "dimexpr optimize fixed.onnx --output small.onnx --input 'image=[1,3,8,8]' --read-external",
    "dimexpr optimize mistake.onnx -o small.onnx",
    "dimexpr optimize heads.onnx",
    "dimexpr unfreeze --help",
    "dimexpr unfreeze fixed.onnx -o dynamic.onnx --name n --axis image=0 --all --limit steps=1000000",
    "dimexpr unfreeze fixed.onnx --output dynamic.onnx --input 'image=[n,3,8,8]' --bind n=1 --read-external",
    "dimexpr unfreeze fixed.onnx -o dynamic.onnx --axis image=1",
    "dimexpr emit --help",
    "dimexpr emit unet.onnx --name unet -o unet.c --bind batch=1 --assume 'height <= 64' --limit steps=1000000",
    "dimexpr emit fixed.onnx --output fixed.c --input 'image=[1,3,8,8]' --runtime onnxruntime",
    "dimexpr emit unet.onnx --read-external",
    "dimexpr emit mistake.onnx -o mistake.c",
    "dimexpr emit unet.onnx --name 2d",
    "dimexpr simplify --help",
    "dimexpr simplify '-n + 2*n'",
    "dimexpr simplify 'min(n, 8)' --assume 'n <= 4' --limit nesting=50,integer-bits=128",
    "dimexpr simplify 'a*b + c - d' --subst 'a*b=t' --subst c=d",
    "dimexpr simplify 'n // m' --bind n=7,m=2",
    "dimexpr simplify 'n // 0'",
    "dimexpr simplify 'max(a, b'",
    "dimexpr prove --help",
    "dimexpr prove 'n*m >= n' --assume 'm >= 1'",
    "dimexpr prove 'n % 2 == 0'",
    "dimexpr prove 'a*a*a + b*b*b != c*c*c or a*b == 0' --limit proof-steps=1",
    "dimexpr prove 'n + 1'",
    "dimexpr prove --batch absent.jsonl",
    """dimexpr prove --batch <(echo '{"claim": "a*a*a + b*b*b != c*c*c or a*b == 0"}')""",
    (
        """printf '%s\\n' '{"assume": ["n >= 1"], "claim": "n > 0"}' '{"claim": "n != 0"}' '{"claim": 1}' """
        """'{"assume": ["n > 1", "n < 1"], "claim": "n == 9"}' | dimexpr prove --batch -"""
    ),
]

# Python expressions, which run among the models; observe.call_result() gives their names. The repr of each
# value is pinned, so none holds a message or a formula with several spellings.
CALLS = [
    "isinstance(dimexpr.__version__, str), FormulaLike is not None",
    "[bool(check(model)) for model in ('unet.onnx', Path('mistake.onnx'), onnx.load('fixed.onnx'))]",
    "(r := check(model=Path('unet.onnx').read_bytes())).inputs, r.outputs, r.errors, r.warnings, r.settled",
    "(v := check('unet.onnx').values['mask']).dtype, v.shape, str(v), isinstance(v, Value)",
    "check('unet.onnx', bind={'batch': 2, symbol('height'): 16, 'width': 8}).values['mask'].shape",
    "check('fixed.onnx', inputs={'image': [1, 3, n, 'w']}, limits={'steps': 10**6}).values['image'].shape",
    (
        "(q := check('fixed.onnx', inputs={'image': '[n,3,8,8]'}).requirements[0]).node.op, type(q.reason), "
        "[evaluate(q.condition, {n: size}) for size in range(3)], isinstance(q, Requirement)"
    ),
    "(r := check('unet.onnx', assume=['height == 8', symbol('width') == 8])).requirements, bool(r.settled)",
    (
        "(e := check('mistake.onnx').errors[0]).code, e.node.name, e.node.op, e.node.output, e.other_node, "
        "type(e.message), type(e.condition).__name__, isinstance(e, Diagnostic)"
    ),
    "(e := check('unet.onnx', bind={'height': 101}).errors[0]).code, type(e.help)",
    "check('custom.onnx').warnings[0].code",
    "check('absent.onnx')",
    "check(b'not a model')",
    "check('unet.onnx', limits={'rank': 2})",
    "'mask' in explain('unet.onnx', tensor='mask', bind={}, assume='width > 8', inputs={}, limits={})",
    (
        "[d.dim_value or d.dim_param for d in infer_shapes('unet.onnx', bind={'height': 8}, assume=(), "
        "inputs=None, limits=None).graph.output[0].type.tensor_type.shape.dim]"
    ),
    "infer_shapes('mistake.onnx')",
    "infer_shapes('custom.onnx')",
    "Node('a', 'Relu', 'y') == Node(name='a', op='Relu', output='y')",
    "bool(Report([], [], {}, [], [], [], [], '')), bool(Proof('proved')), bool(Proof('refuted', {'n': 1}))",
    "[evaluate(f, {n: 7, 'm': 2}) for f in (n + m, n - m, n * m, n / m, n // m, n % m, n**2)]",
    "[evaluate(f, {n: 7}) for f in (-n, +n, abs(2 - n), *divmod(n, 2), *divmod(9, n))]",
    "[evaluate(f, {n: 7}) for f in (1 + n, 1 - n, 2 * n, 1 / n, 9 // n, 9 % n)]",
    "[evaluate(f, {n: 7}) for f in (math.floor(n / 2), math.ceil(n / 2), n * Fraction(1, 2), n + '2*n')]",
    "[evaluate(c, {n: 2}) for c in (n < 2, n <= 2, n > 2, n >= 2, n == 2, n != 2)]",
    "[evaluate(c, {n: 2}) for c in ((n > 1) & (n > 2), (n > 1) | (n > 2), ~(n > 1), True & (n > 1))]",
    "[evaluate(f, {n: 7, m: 1}) for f in (maximum(n, m, 9), minimum(n, m), broadcast(n, m))]",
    "evaluate(where(n > 1, 3, 4), {n: 7})",
    "Formula('m + n').symbols, int(Formula(3)), f'{n:>3}', len({n, Formula('n'), m}), bool(n + 1 > n)",
    "symbols(names='a, b c'), symbol(name='batch size')",
    "simplify(formula='min(n, 8)', assume=n <= 4, limits={'nesting': 50})",
    "substitute(formula=n * m, replacements={n * m: 'area'}, limits=None)",
    "evaluate(formula='n + 1', sizes={'n': 2**70}, limits=None)",
    "(p := prove(claim=n * m >= n, assume=m >= 1, limits=None)).verdict, p.counterexample",
    "(p := prove(n != 0)).verdict, p.counterexample",
    "bool(Proof('unknown'))",
    "bool(n == m)",
    "Formula('max(a, b')",
    "Formula(1.5)",
    "n // 0",
    "simplify(n, assume=[n > 1, n < 1])",
    "var(x, 1, True, 1).tolist(), std(x, 0).tolist(), float(var(x[0], correction=1))",
    "var(x=x, axis=(0,), keepdims=True, correction=0, out=np.empty((1, 3))).tolist()",
    "std(x=x, axis=-1, keepdims=False, correction=1, out=np.empty(2)).tolist()",
    "[reduce(x, op, 1).tolist() for op in ('sum', 'prod', 'mean', 'max', 'min', 'all', 'any')]",
    "reduce(x=x, op='sum', axis=(), keepdims=True, dtype='float32', out=None).dtype.name",
    "broadcast_to(x=x[0], shape=(2, -1), out=np.empty((2, 3))).tolist()",
    (
        "isinstance(a := var(type('Bare', (), {'__dlpack__': x.__dlpack__})(), 0), Array), "
        "np.from_dlpack(a).tolist()"
    ),
    "var(x, axis=2)",
    "[a.tolist() for a in var_mean(x=x, axis=1, keepdims=False, correction=1, out=(np.empty(2), None))]",
    "[reduce(x, 'sum', dtype=dtype).dtype.name for dtype in (float, int, 'f4', '<f8', 'half')]",
    "'int unet_run(' in emit('unet.onnx', name='unet', bind={'batch': 1}, assume='height <= 64')",
    "bool(check('unet.onnx', strict=True, runtime='onnxruntime', read_external=True))",
    "(r := check('control.onnx')).node_count, [(s.name, s.node.op, s.inferred) for s in r.subgraphs]",
    "check('run_time.onnx').values['two'].contents, check('detect.onnx').data_requirements[0].node.op",
    "check('tagger.pt2').inputs, check('segment.json').inputs",
    (
        "(c := cost('heads.onnx', plan=True, alignment=64, bind={'batch': 2, 'seq': 8})).weight_bytes, c.macs, "
        "c.upper_bounds, c.uncounted, c.operators, {place.offset % 64 for place in c.values.values()}"
    ),
    "cost('mistake.onnx')",
    "sizes('unet.onnx').points, len(sizes('unet.onnx', sample=3, memory='1GiB'))",
    "sizes('unet.onnx', largest='height', assume='height <= 100', bind={'batch': 1, 'width': 8})[0]",
    "sizes('unet.onnx', memory=1)",
    "[(a.shape, a.dtype.name) for a in random_inputs('unet.onnx', seed=1, bind={'batch': 2}).values()]",
    "(r := optimize('heads.onnx', bind={'batch': 1, 'seq': 4})).operators['Shape'][1], type(r.model).__name__",
    "check(unfreeze('fixed.onnx', name='n', axes={'image': 0}).model).values['logits'].shape",
    "unfreeze('fixed.onnx', axes={'image': 1})",
    "bounds(n // 8 + symbol('k', signed=True) % 4, assume=n <= 512)",
    "(f := Facts(['n <= 4'])).decide(n < 5), f.decide(n < 3), f.bounds(2 * n), f.simplify('min(n, 8)')",
    "str(to_sympy(n // 2)), Formula(to_sympy(n + 1))",
    (
        "(g := compiler.Graph()).apply('sum', g.add_input('x', 'float32[n, m]'), axis=-1, name='y').type, "
        "[(node.op, node.attributes) for node in g.nodes], g.program([g.values[-1], n * m])((2, 3))"
    ),
    "(g := compiler.Graph()).apply('Softmax', g.add_input('x', compiler.Type('float32', [n])), axis=1)",
    (
        "(g := compiler.Graph(rules=[compiler.rule('twice', 'T -> T')(lambda site, x: "
        "site.apply('Concat', x, x, axis=0))])).apply('twice', g.add_input('x', 'int8[n]')).shape"
    ),
    (
        "(g := compiler.Graph()).apply('Add', g.add_input('a', 'int8[n + 1]'), g.add_input('b', 'int8[m]')).dtype, "
        "len(g.split_broadcasts()), [(b.original, b.source, b.index) for b in g.fuse(g.nodes).bindings]"
    ),
    (
        "(t := (g := compiler.Graph()).trial().__enter__()), (v := g.add_input('x', 'int8[n]')), "
        "t.rollback(), v.shape"
    ),
    (
        "(x := (g := compiler.Graph()).add_input('x', 'int8[n]')).name, "
        "(b := compiler.Body(lambda: g.apply('Neg', x), arguments=0, results=1)).results, "
        "list(g.add_node('If', [g.add_input('c', 'bool[]')], {'then_branch': b, 'else_branch': b}).bodies)"
    ),
]

# Classes whose constructors are private.
MADE_BY_THE_LIBRARY = {
    "Caveat",
    "Cost",
    "Omission",
    "OperatorWork",
    "Peak",
    "Place",
    "Rewrite",
    "RuntimeSize",
    "Sizes",
    "Subgraph",
    "compiler.Binding",
    "compiler.Case",
    "compiler.Cases",
    "compiler.Group",
    "compiler.Node",
    "compiler.Operand",
    "compiler.Program",
    "compiler.Rule",
    "compiler.Site",
    "compiler.Subgraph",
    "compiler.Trial",
    "compiler.Value",
}

# Python expressions, as above, whose values or exceptions are pickled.
PICKLED = [
    "Formula(\"max('batch size', n // 2) + 1/3\")",
    "(n % 8 == 0) | (m > n)",
    "prove(n != 0)",
    "check('fixed.onnx', inputs={'image': '[n,3,8,8]'}, assume='n == 1')",
    "check('fixed.onnx', inputs={'image': '[n,3,8,8]'}, bind={'n': 2})",
    "check('run_time.onnx')",
    "check('faults.onnx')",
    "check('decode.onnx')",
    "cost('custom.onnx', plan=True)",
    "cost('heads.onnx')",
    "sizes('unet.onnx')",
    "dataclasses.replace(optimize('heads.onnx'), model=None)",
    "infer_shapes('mistake.onnx')",
    "n // 0",
    "symbol('k', signed=True) - 1",
    "Facts(['n % 8 == 0'])",
    "compiler.Type('int64', [2], [n, -1])",
]
