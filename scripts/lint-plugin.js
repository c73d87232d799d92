/** The linter's own rules can forbid `Date.now`, but cannot tell `new Date()` from `new Date(time)`. */
const noClock = {
  /** @param {{ report: (problem: { node: unknown, message: string }) => void }} context */
  create(context) {
    /** @param {unknown} node */
    const refuse = (node) => context.report({ node, message: 'This folder is pure. Take the time as an argument.' });
    return {
      'NewExpression[callee.name="Date"][arguments.length=0]': refuse,
      'CallExpression[callee.name="Date"]': refuse,
    };
  },
};

export default { meta: { name: 'bindata' }, rules: { 'no-clock': noClock } };
