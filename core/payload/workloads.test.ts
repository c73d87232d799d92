import { expect, it } from 'vitest';
import { mainWorkloadOf } from './workloads.ts';

const entry = (kind: string, name: string, container = 'main', phase = 'workloads'): any => ({
  apiVersion: kind === 'Job' ? 'batch/v1' : 'apps/v1',
  kind,
  name,
  phase,
  spec: { template: { spec: { containers: [{ name: container }] } } },
});

it.each([
  ['there is no workload', [entry('Job', 'db', 'manager')], undefined],
  ['one has a manager', [entry('Deployment', 'db'), entry('StatefulSet', 'z', 'manager')], 'z'],
  ['two have a manager', [entry('Deployment', 'b', 'manager'), entry('Deployment', 'a', 'manager')], 'a'],
  ['one is named as the operator', [entry('Deployment', 'cache'), entry('StatefulSet', 'db')], 'db'],
  ['none stands out', [entry('DaemonSet', 'a'), entry('Deployment', 'c'), entry('Deployment', 'b')], 'b'],
  ['one comes from resources', [entry('Deployment', 'a', 'main', 'resources'), entry('Deployment', 'b')], 'b'],
  ['none is a Deployment', [entry('StatefulSet', 'a'), entry('DaemonSet', 'b')], 'b'],
])('picks the same main workload in any order when %s', (_case, objects, expected) => {
  const picked = [objects, objects.toReversed()].map((listed) => mainWorkloadOf('db', listed, (one) => one)?.name);
  expect(picked).toEqual([expected, expected]);
});
