import { expect, it } from 'vitest';
import { abandonedNotice, holdUp } from './abandoned.ts';

const NONE = { count: 0, terminating: 0, examples: [], finalizers: [], pruned: [], dependents: new Map() };
const SOME = { ...NONE, count: 1200, examples: ['Widget ns/a'], finalizers: ['x/a', 'x/b'] };
const UNKNOWN = { ...NONE, unreadable: 'forbidden' };
const CLEAN_UP = 'customresourcecleanup.apiextensions.k8s.io';

it.each([
  [NONE, undefined],
  [SOME, 'No operator is left for 1,200 resources (Widget ns/a, …) with the finalizers x/a, x/b'],
  [UNKNOWN, 'Not all resources can be checked for finalizers (forbidden)'],
])('says of %j what an uninstall leaves behind', (resources, start) => {
  expect(abandonedNotice(resources)?.message.split('. ')[0]).toBe(start);
});

it.each([
  [SOME, [CLEAN_UP], '1,200 resources (Widget ns/a, …) with the finalizers x/a, x/b'],
  [UNKNOWN, [CLEAN_UP], 'resources that cannot be listed: forbidden'],
  [NONE, [CLEAN_UP, 'x/own'], "the CRD's own finalizer x/own"],
  [NONE, [CLEAN_UP], undefined],
])('says of %j and %j what a deleted CRD waits for', (resources, own, cause) => {
  expect(holdUp('widgets.x', resources, own)?.message).toBe(cause && `the deletion of widgets.x waits for ${cause}`);
});
