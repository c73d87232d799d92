import { expect, it } from 'vitest';
import { bindata } from '../../test/support/cli.ts';
import {
  configMap,
  deployment,
  payloadOf,
  readsSecret,
  secret,
  widget,
  widgetCrd,
} from '../../test/support/product.ts';
import { reportOf } from '../../test/support/report.ts';
import { bare } from '../../test/support/snapshot.ts';

const app = deployment('app', readsSecret('login'));
const leaving = [
  bare('example.com/v1', 'Database', 'orders'),
  bare('example.com/v1', 'Dashboard', 'sales'),
  { ...configMap('marked'), metadata: { name: 'marked', annotations: { 'helm.sh/resource-policy': 'keep' } } },
  configMap('plain'),
  secret('login', 'a'),
];

it('says in every format what leaves a payload and stays in the cluster', async () => {
  const config = { replaceableKinds: ['Dashboard.example.com'] };
  const base = await payloadOf('shop', '1', { app: { objects: [app, ...leaving] } }, config);
  const head = await payloadOf('shop', '2', { app: { objects: [app] } }, config);
  const report = (format: string) => bindata(['report', head, '--base', base, '--format', format]);

  const { code, stdout } = await report('json');
  const { verdict, cautions, kept, objects } = JSON.parse(stdout);
  expect([code, verdict, objects.removed.length]).toEqual([0, 'review', 5]);
  expect(cautions).toEqual([expect.stringContaining('3 objects left the payload and will stay in the cluster')]);
  expect(Object.fromEntries(kept.map(({ object, reason }) => [object, reason]))).toEqual({
    'Database shop/orders': 'It is not deleted, because it holds data.',
    'ConfigMap shop/marked': 'It is not deleted, because it is marked helm.sh/resource-policy: keep.',
    'Secret shop/login': 'It is not deleted, because Deployment shop/app uses it.',
  });
  for (const format of ['text', 'markdown', 'html']) {
    expect((await report(format)).stdout).toMatch(
      /stay in the cluster[^]*Database shop\/orders[^]*because it holds data/i,
    );
  }
});

it('says nothing of files that are no payload', () => {
  expect(reportOf([widgetCrd('x'), widget('x', 'sample')], [widgetCrd('x')])).toMatchObject({
    verdict: 'pass',
    kept: [],
  });
});
