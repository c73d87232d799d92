import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { resourceFaultsOf } from '../../core/crd/apply-check.ts';
import { Structural } from '../../core/crd/structural.ts';
import { stringifyJson } from '../../core/json/json.ts';
import { conventionalResource } from '../../core/kube/kinds.ts';
import { SCHEMA_RELEASE, schemaFaultsOf } from '../../core/kube/schemas.ts';
import { mapLimited } from '../../core/lists.ts';
import { clusterScopeTest } from '../../generator/transform/scope.ts';
import { kubeSchemasOf } from '../../scripts/cluster/kube-schemas.ts';
import { Dice, drawPair, valueFor } from '../data-check/pairs.ts';
import { answered, crdOf, CRDS, resourceOf, urlOf, versionOf } from '../data-check/server.ts';
import { SAMPLES } from '../support/built-in-kinds.ts';
import { startCluster, type TestCluster } from '../support/cluster.ts';
import { crd, deployment } from '../support/manifests.ts';
import { ROOT, SOAK_ONLY } from '../support/shared.ts';

const SCALE = process.env.BINDATA_SOAK ? 10 : 1;
const UNTYPED = /failed to create typed patch object/;
const VALUES = [null, '', 'text', '1', 'YQ==', '100m', 0, 7, 1.5, true, [], ['a'], [{}], [null], {}, { a: 'b' }];

let cluster: TestCluster;
beforeAll(async () => {
  cluster = await startCluster({ certManager: false });
});

const placesIn = (value) =>
  Object.entries(typeof value === 'object' && value ? value : {}).flatMap(([key, item]) => [
    [value, key],
    ...placesIn(item),
  ]);

/** One slip of the hand, anywhere but in what addresses the object. */
function edited(dice: Dice, original) {
  const { apiVersion, kind, metadata, ...body } = structuredClone(original);
  const copy = { ...body, metadata: { labels: { a: 'b' }, finalizers: ['example.com/a'] } };
  const [holder, key] = dice.pick(placesIn(copy));
  dice.pick([
    () => (holder[key] = structuredClone(dice.pick(VALUES))),
    () => (holder[key] = structuredClone(dice.pick(VALUES))),
    () => (Array.isArray(holder) ? holder.push(holder[key]) : (holder[`${key}x`] = holder[key])),
    () => (Array.isArray(holder) ? holder.splice(key, 1) : delete holder[key]),
  ])();
  const own = typeof copy.metadata === 'object' && !Array.isArray(copy.metadata) ? copy.metadata : {};
  return { ...copy, apiVersion, kind, metadata: { ...own, name: metadata.name } };
}

/** Empty if the server would take the object. */
async function refusalOf(collection: string, object) {
  const path = `${collection}/${object.metadata.name}?fieldManager=test&dryRun=All`;
  const { status, body }: any = await cluster.request('PATCH', path, object, {
    'content-type': 'application/apply-patch+yaml',
  });
  return status < 300 ? '' : body.message;
}

function collectionOf(object) {
  const api = object.apiVersion === 'v1' ? '/api/v1' : `/apis/${object.apiVersion}`;
  return `${api}${clusterScopeTest([])(object) ? '' : '/namespaces/default'}/${conventionalResource(object)}`;
}

it("has the schemas of the API server's OpenAPI", SOAK_ONLY, async ({ skip }) => {
  const fresh = await kubeSchemasOf(cluster);
  skip(JSON.parse(fresh).release !== SCHEMA_RELEASE, 'the API server is of another release');
  expect(fresh).toBe(readFileSync(join(ROOT, 'core/generated/kube-schemas.json'), 'utf8'));
});

it("finds in Kubernetes' own kinds all that server-side apply cannot read, and nothing that it takes", async () => {
  const container = {
    env: [{ name: 'A', value: 'a' }],
    ports: [{ containerPort: 80, protocol: 'TCP' }],
    resources: { limits: { cpu: '1' } },
    livenessProbe: { httpGet: { port: 80 } },
    volumeMounts: [{ name: 'v', mountPath: '/v' }],
  };
  const rich = deployment('rich', container, {
    volumes: [{ name: 'v', emptyDir: {} }],
    hostAliases: [{ ip: '127.0.0.2' }],
  });
  const list = {
    type: 'array',
    items: { type: 'string', maxLength: 3 },
    'x-kubernetes-validations': [{ rule: 'true' }],
  };
  const definition = crd('Edited', { schema: { properties: { list } } });
  const dice = new Dice('1');
  const edits = Array.from({ length: 400 * SCALE }, () =>
    edited(dice, dice.pick([rich, definition, dice.pick(SAMPLES), dice.pick(SAMPLES)])),
  );

  const verdicts = await mapLimited(edits, 2, async (object) => ({
    object: JSON.stringify(object),
    ours: schemaFaultsOf(object),
    server: await refusalOf(collectionOf(object), object),
  }));
  const wrong = verdicts.filter(({ ours, server }) => (ours.length > 0 ? server === '' : UNTYPED.test(server)));
  expect(wrong.slice(0, 8)).toEqual([]);
  expect(verdicts.filter(({ server }) => server === '').length).toBeGreaterThan(edits.length / 10);
  expect(verdicts.filter(({ ours }) => ours.length > 0).length).toBeGreaterThan(edits.length / 3);
});

it(
  'refuses only those custom resources that server-side apply refuses, and nearly all of them',
  SOAK_ONLY,
  async () => {
    const dice = new Dice('1');
    const kinds = [];
    for (let n = 0; n < 120; n += 1) {
      const [plural, [a, b]] = [`kind${n}s`, drawPair(dice)];
      const schema = {
        type: 'object',
        properties: { spec: { type: 'object', properties: dice.pick([{ a }, { a, b }]) } },
      };
      const { status } = await cluster.request('POST', CRDS, crdOf(plural, [versionOf('v1', schema)]));
      if (status === 201) kinds.push({ plural, schema });
    }
    const verdicts = [];
    for (const { plural, schema } of kinds) {
      await answered(200, () => cluster.request('GET', urlOf(plural)));
      for (let n = 0; n < 25; n += 1) {
        const drawn = resourceOf(plural, 'a', {
          spec: { a: valueFor(dice, schema.properties.spec.properties.a, n % 4 < 2) },
        });
        const object = n % 2 === 0 ? drawn : edited(dice, drawn);
        const faults = [
          ...schemaFaultsOf(object),
          ...resourceFaultsOf(object, Structural.of({ schema, prunes: true })),
        ];
        const ours = faults.filter(({ is }) => is !== 'dropped');
        verdicts.push({
          case: stringifyJson({ object, schema }),
          ours,
          server: await refusalOf(urlOf(plural), object),
        });
      }
    }
    expect(verdicts.filter(({ ours, server }) => ours.length > 0 && server === '').slice(0, 4)).toEqual([]);
    const refused = verdicts.filter(({ server }) => server !== '');
    expect(refused.filter(({ ours }) => ours.length > 0).length).toBeGreaterThan(0.8 * refused.length);
    expect(refused.length).toBeLessThan(0.9 * verdicts.length);
  },
);
