import { expect, it } from 'vitest';
import { covers, lacking, permissionsOf, resourcePermissionsOf, rulesFor, type Permission } from './rbac.ts';

const get = (resource: string, more = {}): Permission => ({ verb: 'get', group: '', resource, ...more });
const url = (path: string, verb = 'get') => ({ verb, url: path });

it.each([
  [get('pods'), get('pods'), true],
  [get('pods', { verb: '*' }), get('pods'), true],
  [get('pods'), get('pods', { verb: '*' }), false],
  [get('pods', { group: '*' }), get('pods', { group: 'apps' }), true],
  [get('pods'), get('pods', { group: 'apps' }), false],
  [get('pods'), get('pods/status'), false],
  [get('*'), get('pods/status'), true],
  [get('*/status'), get('pods/status'), true],
  [get('*/status'), get('pods/log/status'), false],
  [get('*/status'), get('pods/scale'), false],
  [get('*/status'), get('status'), false],
  [get('pods/*'), get('pods/status'), false],
  [get('pods'), get('pods', { name: 'a', namespace: 'n' }), true],
  [get('pods', { name: 'a' }), get('pods', { name: 'a' }), true],
  [get('pods', { name: 'a' }), get('pods'), false],
  [get('pods', { name: '*' }), get('pods', { name: 'a' }), false],
  [get('pods', { namespace: 'n' }), get('pods'), false],
  [get('pods', { namespace: 'n' }), get('pods', { namespace: 'm' }), false],
])('%j covers %j: %s', (held, needed, expected) => {
  expect(covers(held, needed)).toBe(expected);
  expect(lacking([needed, needed], [held])).toEqual(expected ? [] : [needed]);
});

it.each([
  [url('/metrics'), url('/metrics'), true],
  [url('/metrics'), url('/metrics/slis'), false],
  [url('/metrics/*'), url('/metrics/slis'), true],
  [url('/metrics/**'), url('/metrics/slis'), true],
  [url('/metrics/*'), url('/metrics'), false],
  [url('*', '*'), url('/healthz', 'post'), true],
  [url('*'), url('/healthz', 'post'), false],
  [url('*'), get('pods'), false],
  [get('*', { group: '*' }), url('/metrics'), false],
])('with URLs, %j covers %j: %s', (held, needed, expected) => {
  expect(covers(held, needed)).toBe(expected);
});

const pods = { verbs: ['get'], apiGroups: [''], resources: ['pods'] };

it.each([
  [{ ...pods, resources: ['pods', 'secrets'] }, undefined, [get('pods'), get('secrets')]],
  [{ ...pods, resourceNames: ['a', 'b'] }, 'n', ['a', 'b'].map((name) => get('pods', { name, namespace: 'n' }))],
  [{ ...pods, resourceNames: [] }, undefined, [get('pods')]],
  [{ ...pods, apiGroups: [] }, undefined, []],
  [{ verbs: ['get', 'post'], nonResourceURLs: ['/a'] }, undefined, [url('/a'), url('/a', 'post')]],
  [{ verbs: ['get'], nonResourceURLs: ['/a'] }, 'n', []],
])('the rule %j, bound in %s, expands', (rule, namespace, expected) => {
  expect(permissionsOf(rule, namespace)).toEqual(expected);
});

it('writes rules that expand to the same permissions, less those that others cover', () => {
  const needed = [get('pods'), get('services'), get('secrets', { name: 'a' })];
  const rules = rulesFor([...needed, get('pods', { name: 'covered' })]);
  expect(rules).toHaveLength(2);
  expect(rules.flatMap((rule) => resourcePermissionsOf(rule))).toEqual(needed);
});

it('compares each permission with a few others, however many are held', () => {
  let comparisons = 0;
  const watched = (more: object) =>
    new Proxy(get('pods', more), { get: (target, key) => (comparisons++, target[key]) });
  const many = (count: number) => {
    comparisons = 0;
    const held = Array.from({ length: count }, (_item, n) => [{ verb: 'list' }, { namespace: `n${n}` }].map(watched));
    const needed = Array.from({ length: count }, (_item, n) => get('pods', { name: `p${n}`, namespace: 'other' }));
    expect(lacking(needed, held.flat())).toEqual(needed);
    return comparisons;
  };
  expect(many(400)).toBeLessThanOrEqual(4 * many(100));
});
