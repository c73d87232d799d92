import { expect, test } from 'vitest';
import { crd, heavy, object, reportOf, text } from '../test/support/report.ts';

/** A CRD of exactly this size. */
const ofSize = (bytes) => {
  const padded = (length) => crd({ a: text({ description: 'x'.repeat(length) }) });
  return padded(bytes - JSON.stringify(padded(0)).length);
};
const sizes = { yellow: 1000, orange: 2000, red: 3000 };

test.each([
  [999, undefined, 'green', 'pass'],
  [1000, undefined, 'yellow', 'review'],
  [2999, undefined, 'orange', 'review'],
  [3000, undefined, 'red', 'fail'],
  [2000, 'yellow', 'orange', 'fail'],
  [3000, 'never', 'red', 'review'],
])('%i bytes with failAt %s are %s: %s', (bytes, failAt, level, verdict) => {
  expect(reportOf(undefined, [ofSize(bytes)], { sizes, failAt })).toMatchObject({ verdict, crds: [{ bytes, level }] });
});

test('a level that the base already had is no caution, and a higher one is', () => {
  expect(reportOf([ofSize(1000)], [ofSize(1100)], { sizes })).toMatchObject({
    verdict: 'pass',
    crds: [{ status: 'changed', baseBytes: 1000, deltaBytes: 100, deltaPercent: 10 }],
  });
  expect(reportOf([ofSize(1000)], [ofSize(2000)], { sizes }).cautions).toEqual([
    '1 CRD reached a higher size level: widgets.example.com (2,000 bytes, orange).',
  ]);
});

test('outgrowing client-side apply is a caution, and escapes count towards it', () => {
  expect(reportOf([ofSize(262_079)], [ofSize(262_080)]).cautions).toEqual([
    '1 CRD became too large for client-side apply: widgets.example.com.',
  ]);
  expect(reportOf(undefined, [crd({ a: heavy(50_000, '&') })]).crds[0].clientSideApplyFails).toBe(true);
});

test('what etcd cannot hold is red, however high the levels are set', () => {
  expect(reportOf(undefined, [ofSize(1_500_000)], { sizes: { red: '9Mi' } }).failures).toEqual([
    expect.stringContaining('too large for etcd'),
  ]);
});

test('a break fails until it is allowed, whatever failAt says', () => {
  const [before, after] = [[crd({ a: text() }), crd({}, 'gadgets')], [crd({})]];
  const failed = reportOf(before, after, { failAt: 'never' });
  expect(failed.failures).toEqual([
    '2 schema changes can lose stored data: removal of the CRD gadgets.example.com; removal of "spec.a" (widgets.example.com).',
  ]);
  const allow = failed.breaks.map(({ id }) => id);
  expect(reportOf(before, after, { allow: allow.slice(1) }).verdict).toBe('fail');
  expect(reportOf(before, after, { allow })).toMatchObject({ verdict: 'review', failures: [], notes: [] });
});

test('an allowed break that is gone is a note, and no finding', () => {
  expect(reportOf([crd({})], [crd({})], { allow: ['widgets.example.com'] })).toMatchObject({
    verdict: 'pass',
    notes: [expect.stringContaining('matches nothing')],
  });
});

const BEFORE = [crd({ a: text(), b: text(), c: text() })];
const AFTER = {
  'data-loss': [crd({ b: text(), c: text() })],
  breaking: [crd({ a: text(), b: text({ maxLength: 1 }), c: text() })],
  behaviour: [crd({ a: text(), b: text(), c: text({ default: 'x' }) })],
};

test.each([
  [undefined, ['fail', 'fail', 'fail']],
  ['behaviour', ['fail', 'fail', 'fail']],
  ['breaking', ['fail', 'fail', 'review']],
  ['data-loss', ['fail', 'review', 'review']],
  ['never', ['review', 'review', 'review']],
])('with failOn %s, the three severities give %j', (failOn, verdicts) => {
  expect(Object.values(AFTER).map((after) => reportOf(BEFORE, after, { failOn }).verdict)).toEqual(verdicts);
});

test('a type that loses its fields in many places is one cause, which the verdict names', () => {
  const side = (volume) => ['as', 'bs'].map((plural) => crd({ x: object({ volume }), y: object({ volume }) }, plural));
  const report = reportOf(side(object({ fc: text(), nfs: text(), csi: text() })), side(object({ csi: text() })));
  expect(report.breaks).toHaveLength(8);
  expect(report.causes).toMatchObject([
    { fields: ['fc', 'nfs'], breaks: expect.arrayContaining(report.breaks.map(({ id }) => id)) },
  ]);
  expect(report.failures).toEqual([
    '1 schema change can lose stored data: removal of "fc", "nfs" in "volume" (4 places in 2 CRDs).',
  ]);
});

test('a break in status is said to be so, and is named after those in spec', () => {
  const withStatus = (spec, status) => {
    const definition = crd(spec);
    definition.spec.versions[0].schema.openAPIV3Schema.properties.status = object(status);
    return [definition];
  };
  const report = reportOf(withStatus({ status: text() }, { a: text(), b: text() }), withStatus({}, {}));
  expect(report.causes.map(({ statusOnly }) => statusOnly)).toEqual([undefined, true]);
  expect(report.failures[0]).toMatch(
    /"spec.status" \(widgets.example.com\); .*"status" \(widgets.example.com, status only\)/,
  );
});
