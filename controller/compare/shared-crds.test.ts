import { expect, it } from 'vitest';
import type { Census, Neighbour } from '../model/remains.ts';
import { sharedCrdProblems } from './shared-crds.ts';

const NAME = 'widgets.x.example.com';
const crd = (name: string) => ({ apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition', name });
const namespace = (name: string) => ({ apiVersion: 'v1', kind: 'Namespace', name });
const widgetIn = (place?: string) => ({ apiVersion: 'x.example.com/v1', kind: 'Widget', namespace: place, name: 'a' });
const granting = (group: string, resource: string) => ({
  roles: [
    {
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind: 'ClusterRole',
      metadata: { name: 'r' },
      rules: [{ apiGroups: [group], resources: [resource], verbs: ['get'] }],
    },
  ],
});

const problems = (neighbour: Partial<Neighbour>, census: Partial<Census> = {}) =>
  sharedCrdProblems(
    [{ crd: NAME, count: 1, samples: [widgetIn('ns')], ...census }],
    [{ name: 'guest', isInstalled: true, refs: [], roles: [], ...neighbour }],
    [namespace('ours')],
  );

const workload = { apiVersion: 'apps/v1', kind: 'Deployment', namespace: 'ns', name: 'api' };

it.each<[string, Partial<Neighbour>, Partial<Census>]>([
  ['its payload has it too', { refs: [crd(NAME)] }, {}],
  ['its payload has Widget far/a', { refs: [widgetIn('far')] }, {}],
  ['its payload has Widget a', {}, { samples: [{ ...widgetIn(), installation: 'guest' }] }],
  ['Widget ns/a is in its namespace', { refs: [namespace('ns')] }, {}],
  ['Widget ns/a is in its namespace', { refs: [workload] }, {}],
  ['ClusterRole r gives it access to the resources', granting('x.example.com', 'widgets'), { samples: [] }],
  ['ClusterRole r gives it access to the resources', granting('x.example.com', 'widgets/status'), {}],
  ['ClusterRole r gives it access to the resources', granting('x.example.com', '*'), {}],
])('refuses because %s', (use, neighbour, census) => {
  expect(problems(neighbour, census)).toEqual([
    {
      message: `CustomResourceDefinition ${NAME} is used by the Installation "guest": ${use}`,
      remedy: expect.stringContaining('bindata uninstall guest'),
    },
  ]);
});

it.each<[string, Partial<Neighbour>, Partial<Census>]>([
  ['another CRD', { refs: [crd('gadgets.x.example.com')] }, {}],
  ['a role for every group', granting('*', '*'), {}],
  ['a role for another kind of the group', granting('x.example.com', 'gadgets'), {}],
  ['a namespace that both have', { refs: [namespace('ours')] }, { samples: [widgetIn('ours')] }],
  ['a namespace in which it only has a Role', { refs: [{ ...workload, apiVersion: 'v1', kind: 'Role' }] }, {}],
])('sees no use in %s', (_, neighbour, census) => {
  expect(problems(neighbour, census)).toEqual([]);
});

it('gives a product without an Installation a remedy of its own', () => {
  expect(problems({ isInstalled: false, refs: [workload] })[0]?.remedy).toContain('remove the workloads of guest');
});

it('does not guess about resources that cannot be listed, unless nobody else is there', () => {
  const census = { crd: NAME, count: 0, samples: [], unreadable: 'forbidden' };
  expect(problems({}, census)[0]?.message).toContain('cannot be listed: forbidden');
  expect(sharedCrdProblems([census], [], [])).toEqual([]);
});
