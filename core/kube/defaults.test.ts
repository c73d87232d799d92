import { expect, it } from 'vitest';
import { comparable, quantityOf } from './defaults.ts';

it.each([
  ['100m', 0.1],
  ['1.5Gi', 1.5 * 2 ** 30],
  ['2k', 2000],
  ['1E', 1e18],
  ['1E3', 1000],
  ['3', 3],
  [3, 3],
  ['1K', NaN],
  ['much', NaN],
  [undefined, NaN],
])('reads the quantity %j', (written, value) => {
  expect(quantityOf(written)).toBe(value);
});

it.each<[string, any, any]>([
  ['spec', { restartPolicy: 'Always', securityContext: {}, volumes: [], hostname: '', priority: null }, {}],
  [
    'initContainers',
    [{ restartPolicy: 'Always', securityContext: {} }],
    [{ restartPolicy: 'Always', securityContext: {} }],
  ],
  ['containers', [{ image: 'a', imagePullPolicy: 'Always' }], [{ image: 'a' }]],
  ['containers', [{ image: 'a:1', imagePullPolicy: 'Always' }], [{ image: 'a:1', imagePullPolicy: 'Always' }]],
  ['containers', [{ image: 'a@sha256:0', imagePullPolicy: 'IfNotPresent' }], [{ image: 'a@sha256:0' }]],
  ['args', ['', 'a'], ['', 'a']],
  ['volumes', [{ emptyDir: {} }], [{ emptyDir: {} }]],
  ['resources', { limits: { cpu: '500m' }, requests: {} }, { limits: { cpu: 0.5 } }],
  ['data', { empty: '', readOnly: false }, { empty: '', readOnly: false }],
  ['metadata', { labels: {}, creationTimestamp: null }, undefined],
  ['storageClassName', '', ''],
])('compares %s %j as %j', (field, value, expected) => {
  expect(comparable(value, field)).toStrictEqual(expected);
});
