import { expect, it } from 'vitest';
import { finderBehind, isBehind } from './services.ts';

const deployment = (labels, namespace = 'a') => ({
  object: {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: 'it', namespace },
    spec: { template: { metadata: { labels } } },
  },
});
const service = (selector) => ({
  apiVersion: 'v1',
  kind: 'Service',
  metadata: { name: 'it', namespace: 'a' },
  spec: { selector },
});

it('finds the workloads that a look at each would', () => {
  const labelSets = [undefined, {}, { a: '1' }, { a: 1 }, { a: '' }, { a: null }, { a: '1', b: '2' }, { b: '2' }];
  const workloads = labelSets.flatMap((labels) => [deployment(labels), deployment(labels, 'other')]);
  const find = finderBehind(workloads);
  expect(find(service({ a: '1' }))).toHaveLength(3);
  for (const one of labelSets.map(service)) {
    expect(find(one)).toEqual(workloads.filter(({ object }) => isBehind(object, one)));
  }
});

it('does not look at workloads that share only a common label with the selector', () => {
  let looks = 0;
  const workloads = Array.from({ length: 100 }, (_item, n) => deployment({ role: 'manager', app: `app${n}` }));
  const find = finderBehind(workloads.map((one) => new Proxy(one, { get: (target, key) => (looks++, target[key]) })));
  looks = 0;
  expect(find(service({ role: 'manager', app: 'app7' }))).toHaveLength(1);
  expect(looks).toBeLessThan(5);
});
