import { expect, test } from 'vitest';
import { withValue } from '../../core/json/json.ts';
import { deployment, payloadReportOf, reportOf } from '../../test/support/report.ts';
import { renderMarkdown } from '../formats/markdown.ts';

const running = (container = {}, pod = {}) =>
  deployment({ containers: [{ name: 'manager', image: 'example.com/m:v1', ...container }], ...pod });
const withSpec = (workload, spec, kind = workload.kind) => ({ ...workload, kind, spec: { ...workload.spec, ...spec } });
const env = (...names) => ({ env: names.map((name) => ({ name, value: '1' })) });
const changesOf = (before, after) =>
  reportOf([before], [after]).workloads.flatMap(({ changes }) =>
    changes.map((it) => [it.aspect, it.name, it.before, it.after]),
  );

test.each([
  [{ args: ['--a=1', '--b', '2'] }, { args: ['--a=1', '--b', '3'] }, ['arguments', '--b', '2', '3']],
  [{ args: ['--a'] }, { args: [] }, ['arguments', '--a', '', undefined]],
  [{ command: ['/old'] }, { command: ['/new'] }, ['arguments', 'command', '/old', '/new']],
  [env('A'), env('A', 'B'), ['variables', 'B', undefined, '1']],
  [
    { resources: { limits: { memory: '1Gi' } } },
    { resources: { limits: { memory: '2Gi' } } },
    ['resources', 'limits.memory', '1Gi', '2Gi'],
  ],
  [
    { livenessProbe: { periodSeconds: 5 } },
    { livenessProbe: { periodSeconds: 6 } },
    ['probes', 'livenessProbe.periodSeconds', '5', '6'],
  ],
  [{}, { volumeMounts: [{ name: 'v', mountPath: '/v' }] }, ['volumes', 'mount /v', undefined, '{"name":"v"}']],
  [env('A', 'B'), env('B', 'A'), ['other', 'the order of a list', 'old order', 'new order']],
])('from %j to %j is one change, and a restart', (before, after, change) => {
  expect(changesOf(running(before), running(after))).toEqual([change]);
  expect(reportOf([running(before)], [running(after)]).workloads[0].restarts).toBe(true);
});

test('a new container is one change', () => {
  const init = { initContainers: [{ name: 'wait', image: 'example.com/w:v1', ...env('A') }] };
  expect(changesOf(running(), running({}, init))).toEqual([['containers', 'wait', undefined, 'init example.com/w:v1']]);
});

test('a default that is written out, or a quantity in another unit, changes nothing', () => {
  const after = running(
    { imagePullPolicy: 'IfNotPresent', resources: { limits: { cpu: '1000m' } } },
    { dnsPolicy: 'ClusterFirst' },
  );
  expect(changesOf(running({ resources: { limits: { cpu: 1 } } }), after)).toEqual([]);
});

test('other replicas restart nothing', () => {
  const report = reportOf([running()], [withSpec(running(), { replicas: 3 })]);
  expect(report.workloads).toMatchObject([
    { restarts: false, changes: [{ aspect: 'replicas', before: '1', after: '3' }] },
  ]);
  expect(renderMarkdown(report)).toContain('No Pod restarts.');
});

test.each([
  ['Deployment', { paused: true }, false],
  ['Deployment', { replicas: 0 }, false],
  ['DaemonSet', {}, true],
  ['DaemonSet', { updateStrategy: { type: 'OnDelete' } }, false],
  ['StatefulSet', { replicas: 3, updateStrategy: { rollingUpdate: { partition: 2 } } }, true],
  ['StatefulSet', { replicas: 3, updateStrategy: { rollingUpdate: { partition: 3 } } }, false],
  ['ReplicaSet', {}, false],
])('a new template of a %s with %j restarts Pods: %s', (kind, spec, restarts) => {
  const [before, after] = [running(), running(env('A'))].map((workload) => [withSpec(workload, spec, kind)]);
  expect(reportOf(before, after).workloads).toMatchObject([{ restarts }]);
});

test.each([
  ['Secret', 'secretRef', true],
  ['ConfigMap', 'configMapRef', false],
])('new values in a %s are told, and new labels are not', (kind, reference, restarts) => {
  const reader = running({ envFrom: [{ [reference]: { name: 'a' } }] });
  const source = { apiVersion: 'v1', kind, metadata: { name: 'a', namespace: 'ops' }, data: { key: 'b2xk' } };
  const after = (path, value) =>
    payloadReportOf({ objects: [reader, source] }, { objects: [reader, withValue(source, path, value)] });
  expect(after(['data', 'key'], 'bmV3').workloads).toMatchObject([{ restarts, changes: [{ name: `${kind} a` }] }]);
  expect(JSON.stringify(after(['data', 'key'], 'bmV3'))).not.toContain('bmV3');
  expect(after(['metadata', 'labels'], { a: 'b' }).workloads).toEqual([]);
});

test('added objects are listed as removed ones are', () => {
  const account = (name) => ({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name } });
  const comment = renderMarkdown(reportOf([account('old')], [account('new')]));
  expect(comment).toMatch(/Added objects[^]*`ServiceAccount new`[^]*Removed objects[^]*`ServiceAccount old`/);
});
