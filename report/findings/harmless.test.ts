import { expect, test } from 'vitest';
import { crd, object, reportOf, text } from '../../test/support/report.ts';

const ATOMIC = { 'x-kubernetes-map-type': 'atomic' };
const strings = (...names) => Object.fromEntries(names.map((name) => [name, text()]));
const map = (rest = {}) => ({ type: 'object', additionalProperties: text(), ...rest });
const selector = (rest?) =>
  object({ matchLabels: map(), matchExpressions: { type: 'array', items: object({}) } }, rest);
const keyRef = (name, rest?) => object({ ...strings('key', 'optional'), name }, rest);
const port = (protocol, rest?) => object({ containerPort: { type: 'integer' }, protocol }, rest);
const pod = (nodeSelector) => object({ containers: text(), nodeSelector });
const [UNNAMED, TCP] = [text({ default: '' }), text({ default: 'TCP' })];
const own = (name, rest?) => object({ name, size: text() }, rest);
const description = 'Name of the referent.\nThis field is effectively required, but may be empty.';
const rule = (source) => ({ 'x-kubernetes-validations': [{ rule: source }] });
const reportOn = (before, after, options?) => reportOf([crd({ a: before })], [crd({ a: after })], options);

test.each([
  ['a wider pattern', text({ pattern: '^[a-z]+$' }), text({ pattern: '^[a-z_]*$' })],
  ['one more alternative', text({ pattern: '^a$' }), text({ pattern: '^a$|^b$' })],
  ['a pattern that all of an enum matches', text({ enum: ['a'] }), text({ enum: ['a'], pattern: '^a' })],
  ['the empty name of a reference', keyRef(text()), keyRef(UNNAMED)],
  ['the same, inlined in a type of the CRD', own(text()), own({ ...UNNAMED, description }, ATOMIC)],
  ["a port's protocol", port(text()), port(TCP, { required: ['protocol'] })],
  ['the same, taken back', port(TCP), port(text())],
  ['an atomic label selector', selector(), selector(ATOMIC)],
  ["a Pod's atomic node selector", pod(map()), pod(map(ATOMIC))],
  [
    "a claim's newer dataSourceRef",
    object(strings('apiGroup', 'kind', 'name'), ATOMIC),
    object(strings('apiGroup', 'kind', 'name', 'namespace')),
  ],
])('%s is a note', (_name, before, after) => {
  const { verdict, breaks, harmless, notes } = reportOn(before, after);
  expect({ verdict, breaks, note: notes[0] }).toEqual({
    verdict: 'pass',
    breaks: [],
    note: expect.stringMatching(/^Harmless: /),
  });
  expect(harmless[0].id).toContain(':widgets.example.com/v1/spec.a');
});

const REQUIRED = { required: ['protocol'] };
const ports = (protocol) =>
  object({ listeners: { type: 'array', items: port(protocol), ...rule('self.all(p, !has(p.protocol))') } });

test.each([
  ['a pattern that accepts more and less', text({ pattern: '^[a-z]+$' }), text({ pattern: '^[b-z_]+$' })],
  ['a pattern that part of an enum fails', text({ enum: ['a', 'b'] }), text({ enum: ['a', 'b'], pattern: '^a' })],
  ["a default in the CRD's own type", own(text()), own(UNNAMED)],
  ["a map type in the CRD's own type", own(text()), own(text(), ATOMIC)],
  ['an atomic map that is no selector of Kubernetes', map(), map(ATOMIC)],
  ["another default than Kubernetes'", port(text()), port(text({ default: 'UDP' }))],
  ["Kubernetes' default in place of another", port(text({ default: 'UDP' })), port(TCP)],
  ['a required field that loses its default', port(TCP, REQUIRED), port(text(), REQUIRED)],
  ['a default that a rule can see', keyRef(text(), rule('!has(self.name)')), keyRef(UNNAMED, rule('!has(self.name)'))],
  [
    'a default that a rule further up can see',
    object({ ref: keyRef(text()) }, rule('!has(self.ref.name)')),
    object({ ref: keyRef(UNNAMED) }, rule('!has(self.ref.name)')),
  ],
  ['a default that the rule of its list can see', ports(text()), ports(TCP)],
  [
    'a default that an immutable field could no longer leave',
    keyRef(text(rule('self == oldSelf'))),
    keyRef({ ...UNNAMED, ...rule('self == oldSelf') }),
  ],
])('%s stays a break', (_name, before, after) => {
  expect(reportOn(before, after)).toMatchObject({ verdict: 'fail', harmless: [] });
});

test('an entry of report.allow for a harmless change is not said to match nothing', () => {
  const { notes } = reportOn(selector(), selector(ATOMIC), { allow: ['map-type-changed:*'] });
  expect(notes).toEqual([expect.stringMatching(/^Harmless: /)]);
});
