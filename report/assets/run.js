// The failing run that is selected, as the page's data has it.

const runs = readData("runs");
const byId = id => document.getElementById(id);
const grouped = number => number.toLocaleString("en");

let run = null;
let steps = [];

function unpackSteps({ steps, spans, values }) {
  const all = values.map(([decimal, hex, float]) => {
    const [bits, width, exponentBits, exact, lost] = float ?? [];
    return { decimal, hex, bits, width, exponentBits, exact, lost };
  });
  return steps.map(([number, statement, frame, scopes, relevant, taken, expressions, names, changes]) => ({
    number, frame, scopes, relevant, taken,
    span: spans[statement],
    expressions: expressions.map(([span, value]) => ({ span: spans[span], value: all[value] })),
    names: names.map(([span, variable]) => ({ span: spans[span], variable })),
    changes: changes.map(([part, value, isOwn]) => ({ part, value: all[value], isOwn })),
  }));
}

function selectRun(position) {
  run = runs[position];
  steps = run ? run.unpacked ??= unpackSteps(run) : [];
}

/** The calls in progress, the innermost first, each with the span that it has come to. */
function callStack(step) {
  const stack = [[step.frame, step.span]];
  for (let caller; (caller = run.frames[stack.at(-1)[0]][1]);) stack.push([caller[0], run.spans[caller[1]]]);
  return stack;
}

/** The scalars of some variables as they are after a step, in the order of the variables. */
function scalarsAfter(at, variables) {
  const parts = new Map(variables.map(variable => [variable, new Map()]));
  for (let index = 0; index <= at; index++) {
    for (const { part, value, isOwn } of steps[index].changes) {
      const [variable, name] = run.parts[part];
      parts.get(variable)?.set(part, { name, value, isNew: isOwn && index === at });
    }
  }
  const inOrder = own => [...own].sort((a, b) => a[0] - b[0]).map(([, scalar]) => scalar).filter(scalar => scalar.value);
  return [...parts.values()].map(inOrder);
}
