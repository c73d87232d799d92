import { expect, test } from 'vitest';
import { deployment, payloadReportOf } from '../../test/support/report.ts';

const OLD = { apiVersion: 'v1', kind: 'ConfigMap', namespace: 'tools', name: 'old' };
const needing = (minKubeVersion) => ({ operator: { requires: { minKubeVersion } } });
const OFF = { operator: { enabled: false } };

test.each([
  [{}, { version: '3.0.0', upgradeFrom: '>=2' }, 'A cluster that runs 1.0.0 will refuse this update, for upgradeFrom.'],
  [{}, { retire: [OLD] }, '1 object of an earlier installer will be deleted: ConfigMap tools/old.'],
  [needing('1.29.0'), needing('1.31.0'), '1 operator with new requirements: a (Kubernetes 1.31.0 or later).'],
  [{}, OFF, '1 operator turned off, and so pruned: a.'],
  [OFF, {}, '1 operator turned on: a.'],
])('from %j to %j is a caution', (before, after, caution) => {
  expect(payloadReportOf(before, after).cautions).toEqual([caution]);
});

test.each([
  [{}, { version: '2.0.0', upgradeFrom: '>=1' }],
  [{ retire: [OLD] }, { retire: [OLD] }],
  [needing('1.31.0'), needing('1.29.0')],
  [OFF, OFF],
])('from %j to %j is none', (before, after) => {
  expect(payloadReportOf(before, after).verdict).toBe('pass');
});

test('a hook runs when its operator changes, and restarts nothing', () => {
  const side = (hostname) => ({
    objects: [{ ...deployment({ hostname }), apiVersion: 'batch/v1', kind: 'Job' }],
    entry: { hook: { events: ['pre-upgrade', 'pre-install'], weight: 0, deletePolicies: [] } },
  });
  expect(payloadReportOf(side('a'), side('a')).conditions).toEqual([]);
  expect(payloadReportOf(side('a'), side('b'))).toMatchObject({
    conditions: [{ subject: 'Job ops/manager', reason: 'It runs as a pre-upgrade hook of a.' }],
    workloads: [{ restarts: false }],
    recreated: [],
  });
});

test('a new object that may wait for its kind is said to be optional', () => {
  const monitor = { apiVersion: 'monitoring.coreos.com/v1', kind: 'ServiceMonitor', metadata: { name: 'a' } };
  expect(payloadReportOf({}, { objects: [monitor] }).conditions).toMatchObject([{ kind: 'optional' }]);
});
