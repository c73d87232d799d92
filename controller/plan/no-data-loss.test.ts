import fc from 'fast-check';
import { expect, it } from 'vitest';
import { identityOf, refOf } from '../../core/kube/object.ts';
import { objectOf } from '../../core/payload/facts.ts';
import { DataWorld } from '../../test/support/data-world.ts';
import { modelPayload } from '../../test/support/model.ts';
import { deployment, readsSecret, widget, widgetCrd } from '../../test/support/product.ts';
import { bare } from '../../test/support/snapshot.ts';

const RUNS = process.env['BINDATA_SOAK'] ? 600 : 25;
const STAGES = ['first', 'second'].map((name) => ({ name, infrastructure: false }));
const OPERATORS = ['a', 'b', 'c'];
const WIDGET = 'Widget.x.example.com';

const claims = (whenDeleted: string) => ({
  spec: {
    volumeClaimTemplates: [{ metadata: { name: 'data' } }],
    persistentVolumeClaimRetentionPolicy: { whenDeleted },
  },
});
const CATALOGUE: any[] = [
  widgetCrd('x'),
  bare('v1', 'Namespace', 'space'),
  bare('v1', 'PersistentVolume', 'volume'),
  bare('v1', 'PersistentVolumeClaim', 'claim'),
  widget('x', 'listable'),
  bare('sql.example.com/v1', 'Database', 'orders'),
  bare('cert-manager.io/v1', 'Issuer', 'issuer'),
  bare('v1', 'Secret', 'blank', { data: { key: '' } }),
  bare('v1', 'Secret', 'login', { data: { key: 'YQ==' } }),
  bare('v1', 'ConfigMap', 'state'),
  bare('v1', 'ConfigMap', 'settings', { data: { key: 'a' } }),
  deployment('reader', readsSecret('login')),
  deployment('idle'),
  { ...deployment('retaining', claims('Retain')), kind: 'StatefulSet' },
  { ...deployment('deleting', claims('Delete')), kind: 'StatefulSet' },
];
const MARKS = [
  { annotations: { 'helm.sh/resource-policy': 'keep' } },
  { annotations: { 'argocd.argoproj.io/sync-options': 'Prune=false' } },
  { annotations: { 'kustomize.toolkit.fluxcd.io/prune': 'disabled' } },
];

const sometimes = <T>(value: fc.Arbitrary<T>, oneIn: number) =>
  fc.oneof({ weight: oneIn - 1, arbitrary: fc.constant(undefined) }, { weight: 1, arbitrary: value });
const placement = fc.record({
  operator: fc.constantFrom(...OPERATORS, undefined),
  isResource: fc.boolean(),
  mark: sometimes(fc.constantFrom(...MARKS), 8),
});
const release = fc.record({
  placements: fc.array(placement, { minLength: CATALOGUE.length, maxLength: CATALOGUE.length }),
  replaceableKinds: fc.subarray([WIDGET, 'PersistentVolumeClaim', 'Namespace']),
});
type Release = typeof release extends fc.Arbitrary<infer T> ? T : never;

function payloadOf({ placements, replaceableKinds }: Release, n: number) {
  const objects = (operator: string, isResource: boolean) =>
    CATALOGUE.flatMap((object, place) => {
      const { mark, ...given } = placements[place]!;
      const isThere = given.operator === operator && (given.isResource && place > 1) === isResource;
      return isThere ? { ...object, metadata: { ...object.metadata, labels: { release: `${n}` }, ...mark } } : [];
    });
  const operators = OPERATORS.map((name, place) => [
    name,
    { stage: STAGES[place % 2]!.name, objects: objects(name, false), resources: objects(name, true) },
  ]);
  const payload = modelPayload(`${n}`, STAGES, Object.fromEntries(operators));
  return { ...payload, index: { ...payload.index, replaceableKinds } };
}

const WEIGHTS = {
  settle: 6,
  pass: 2,
  crash: 2,
  recreate: 2,
  ship: 5,
  uninstall: 1,
  switch: 3,
  gate: 1,
  write: 4,
  mark: 3,
  own: 2,
  pod: 1,
};
const event = fc.oneof(
  ...Object.entries(WEIGHTS).map(([is, weight]) => ({
    weight,
    arbitrary: fc.record({ is: fc.constant(is), one: fc.nat(999), other: fc.nat(999) }),
  })),
);

/** What would be lost with an object, by the world's own book and by no rule of the product. */
function lossIn(
  world: DataWorld,
  live: any,
  listed: readonly string[],
  markedByPayload: Set<string>,
): string | undefined {
  const { uid, name } = live.metadata;
  const isConfiguration = /^(Secret|ConfigMap|Deployment|StatefulSet|Issuer)$/.test(live.kind);
  if (!isConfiguration && !(live.kind === 'Widget' && listed.includes(WIDGET))) return 'data';
  if (name === 'deleting') return 'claims';
  if (world.theirKeys.get(uid)?.size) return 'values';
  if (MARKS.includes(world.theirMarks.get(uid))) return 'a live mark';
  return markedByPayload.has(uid) ? "the payload's mark" : undefined;
}

const isMarked = ({ metadata }: any) =>
  MARKS.some(({ annotations }) => Object.keys(annotations)[0]! in (metadata.annotations ?? {}));

it('plans no deletion of what holds data, whatever the payloads, settings, writes and uninstalls', () => {
  const counts = { prune: 0, recreate: 0, delete: 0 };
  const history = fc.array(event, { minLength: 25, maxLength: 40 });
  const property = fc.property(fc.array(release, { minLength: 3, maxLength: 3 }), history, (releases, events) => {
    const [world, payloads] = [new DataWorld(), releases.map(payloadOf)];
    const markedByPayload = new Set<string>();
    const loss = (live: any) => lossIn(world, live, world.bundledPayload.index.replaceableKinds ?? [], markedByPayload);
    const ours = () => [...world.objects.values()].filter(({ kind }) => kind !== 'Pod');
    const isRecorded = ({ metadata }: any) => world.inventory.objects.some(({ uid }) => uid === metadata.uid);
    const ownedBy = (owner: any) =>
      ours().filter(({ metadata }) => metadata.ownerReferences?.[0].uid === owner.metadata.uid);

    world.onDelete = (live, action) => {
      counts[action]++;
      const what = `${action} ${live.kind} ${live.metadata.name}`;
      expect(loss(live), what).toBeUndefined();
      expect(ownedBy(live).filter(isRecorded).map(loss).find(Boolean), `${what}, an owner`).toBeUndefined();
      const isRead = live.metadata.name === 'login' && action !== 'recreate' && world.all('Pod').length > 0;
      expect(isRead, `${what}, which a Pod reads`).toBe(false);
    };
    world.onWrite = ({ metadata }, manifest) => {
      const emptied = [...(world.theirKeys.get(metadata.uid) ?? [])].filter((key) => manifest.data?.[key] === '');
      expect(emptied, `empty ${metadata.name}`).toEqual([]);
    };

    /** A payload that has an object without a mark takes the mark back. */
    function noteMarks() {
      const { bundledPayload: payload } = world;
      for (const live of ours()) {
        const entry = payload.index.objects.find((each) => identityOf(each) === identityOf(refOf(live)));
        const { uid } = live.metadata;
        if (entry && !isMarked(objectOf(entry, payload))) markedByPayload.delete(uid);
        else if (entry && isRecorded(live) && isMarked(world.manifests.get(uid))) markedByPayload.add(uid);
      }
    }
    const pick = (n: number, kinds = /./) => {
      const fitting = ours().filter(({ kind }) => kinds.test(kind));
      return fitting.slice(n % Math.max(1, fitting.length)).slice(0, 1);
    };
    const ship = (one: number) => [world.ship(payloads[one % 3]!), noteMarks(), world.turn(0)];
    const settle = (isImmutable: boolean) =>
      Array.from({ length: 12 }).every(() => world.turn(undefined, isImmutable) > 0);
    const deeds: Record<string, (one: number, other: number) => unknown> = {
      settle: () => settle(false),
      pass: () => world.turn(),
      crash: (one) => world.turn(one % 5),
      recreate: (one) => [ship(one), settle(true)],
      uninstall: () => [world.uninstall(), markedByPayload.clear()],
      ship,
      switch: (one, other) => {
        const { spec } = world.installation;
        spec.operators = { ...spec.operators, [OPERATORS[one % 3]!]: { enabled: other % 2 === 0 } };
      },
      gate: (one) => (world.installation.updateTargetStage = one % 2 === 0 ? 'first' : undefined),
      write: (one, other) =>
        pick(one, /Secret|ConfigMap/).map((live) => world.writeValue(live, other % 2 ? 'key' : 'more')),
      mark: (one, other) =>
        pick(one).map((live) => world.mark(live, [...MARKS, { isStripped: true }, undefined][other % 5])),
      own: (one, other) =>
        pick(one, /Secret|Claim|Database|Definition/).flatMap((live) =>
          pick(other, /Deployment|ConfigMap/).map(({ metadata: { uid } }) =>
            world.put({ ...live, metadata: { ...live.metadata, ownerReferences: [{ uid }] } }),
          ),
        ),
      pod: () => {
        const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'theirs', namespace: 'ns' } };
        const { spec } = deployment('theirs', readsSecret('login')).spec.template;
        if (!world.objects.delete(identityOf(refOf(pod)))) world.put({ ...pod, spec });
      },
    };

    world.ship(payloads[0]!);
    for (const { is, one, other } of [{ is: 'settle', one: 0, other: 0 }, ...events]) {
      deeds[is]!(one, other);
      noteMarks();
    }
  });
  fc.assert(property, { numRuns: RUNS, seed: 1, unbiased: true, endOnFailure: true });
  // A planner that never deleted anything would pass too.
  expect(Math.min(...Object.values(counts))).toBeGreaterThan(RUNS / 4);
}, 900_000);
