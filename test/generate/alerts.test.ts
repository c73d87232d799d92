import { dirname, join } from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { Metrics } from '../../controller/daemon/metrics.ts';
import { parseYaml } from '../../core/yaml/yaml.ts';
import { bindata, run, scratch } from '../support/cli.ts';
import { pageOf } from '../support/manual.ts';
import { readObjects } from '../support/manifests.ts';
import { payloadOf, threeStages, widgetCrd } from '../support/product.ts';

const controller = { image: 'registry.example.com/init', monitoring: true };
let payload: string;
let objects: any[];
let rules: any[];
beforeAll(async () => {
  payload = await payloadOf('shop', '1', threeStages('1'), { controller });
  const built = await run('kustomize', ['build', join(payload, 'install')]);
  objects = parseYaml(built.stdout, 'install').map(({ value }) => value);
  rules = objects.find(({ kind }) => kind === 'PrometheusRule').spec.groups[0].rules;
});

const series = (metric: string, labels = '') => `bindata_${metric}{installation="shop"${labels && `,${labels}`}}`;
const DAY = 24 * 60 * 60;

/** A series, its values while all is well and while it is not, and the minutes after which that fires. */
const CASES: Record<string, [string, string, string, number]> = {
  BindataStalled: [series('condition', 'type="Stalled"'), '0x200', '1x200', 10],
  BindataNoLeader: [series('leader'), '1x200', '0x200', 5],
  BindataUpdateSlow: [series('condition', 'type="Reconciling"'), '1x20 0x180', '1x200', 30],
  BindataFight: [series('stalled', 'reason="Contested"'), '1 stale', '1 stale _ _ '.repeat(50).trim(), 15],
  BindataSecretsOutOfSync: [series('condition', 'type="SecretsInSync"'), '0x50 1x150', '0x200', 60],
  BindataCertificateExpiring: [
    series('certificate_expiration_timestamp_seconds', 'secret_namespace="shop",secret="cert"'),
    `${15 * DAY}x200`,
    `${13 * DAY}x200`,
    60,
  ],
};

it('has rules that promtool accepts, each of which fires when it should and not before', async () => {
  expect(rules.map(({ alert }) => alert)).toEqual(Object.keys(CASES));
  const tests = Object.entries(CASES).flatMap(([name, [input, well, unwell, minutes]]) => {
    const firing = (at: number, count: number) => ({
      expr: `count(ALERTS{alertname="${name}",alertstate="firing",installation="shop"}) or vector(0)`,
      eval_time: `${at}m`,
      exp_samples: [{ labels: '{}', value: count }],
    });
    const given = (values: string) => ({ interval: '1m', input_series: [{ series: input, values }] });
    return [
      { ...given(well), promql_expr_test: [firing(minutes + 1, 0), firing(100, 0)] },
      { ...given(unwell), promql_expr_test: [firing(minutes - 1, 0), firing(minutes + 1, 1), firing(100, 1)] },
    ];
  });
  const cwd = scratch({
    'rules.json': JSON.stringify({ groups: [{ name: 'shop', rules }] }),
    'tests.json': JSON.stringify({ rule_files: ['rules.json'], evaluation_interval: '1m', tests }),
  });
  for (const args of [
    ['check', 'rules', 'rules.json'],
    ['test', 'rules', 'tests.json'],
  ]) {
    const { code, stdout, stderr } = await run('promtool', args, { cwd });
    expect(code, stdout + stderr).toBe(0);
  }
});

it('names only metrics that the controller has, and alerts that the manual explains', () => {
  const { registry } = new Metrics('shop');
  for (const { alert, expr } of rules) {
    expect(registry.getSingleMetric(/bindata_\w+/.exec(expr)![0]), alert).toBeDefined();
    expect(pageOf('troubleshooting.md')).toContain(`| \`${alert}\` |`);
  }
});

it("leads from the ServiceMonitor to the controller's port", () => {
  const [monitor, service, { spec }] = ['ServiceMonitor', 'Service', 'Deployment'].map((kind) =>
    objects.find((one) => one.kind === kind),
  );
  expect(service.metadata.labels).toMatchObject(monitor.spec.selector.matchLabels);
  expect(spec.template.metadata.labels).toMatchObject(service.spec.selector);
  expect(service.spec.ports).toMatchObject([
    { name: monitor.spec.endpoints[0].port, targetPort: spec.template.spec.containers[0].ports[0].name },
  ]);
});

it("reaches the chart and the bundle unchanged, with Prometheus' own templates", async () => {
  const kinds = ['Service', 'ServiceMonitor', 'PrometheusRule'];
  const monitoringIn = (all: any[]) => kinds.map((kind) => all.find((one) => one?.kind === kind));
  const [chart, bundle] = [scratch(), scratch()];
  await Promise.all([
    bindata(['package', '--payload', payload, '--format=helm', '--output', chart]),
    bindata(['package', '--payload', payload, '--format=olm', '--output', bundle]),
  ]);
  const rendered = parseYaml((await run('helm', ['template', chart])).stdout, 'chart').map(({ value }) => value);
  expect(monitoringIn(rendered)).toEqual(monitoringIn(objects));
  const files = kinds.map((kind) => join(bundle, `manifests/shop-bindata.${kind.toLowerCase()}.yaml`));
  expect(files.flatMap((file) => readObjects(file))).toEqual(monitoringIn(objects));
});

it('warns if install/ needs the CRDs that the payload is to install', async () => {
  const names = { kind: 'ServiceMonitor', plural: 'servicemonitors' };
  const monitors = {
    ...widgetCrd('shop', {}, ['v1'], { group: 'monitoring.coreos.com', names }),
    metadata: { name: 'servicemonitors.monitoring.coreos.com' },
  };
  const cwd = dirname(await payloadOf('shop', '1', { prometheus: { objects: [monitors] } }, { controller }));
  expect((await bindata(['generate'], { cwd })).stderr).toContain('install/ needs the CRDs of the Prometheus operator');
});
