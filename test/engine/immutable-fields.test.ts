import { beforeAll, expect, it } from 'vitest';
import { connect, type Client } from '../../controller/kube/client.ts';
import { ApiError, orRefusal } from '../../controller/kube/errors.ts';
import { equal, isObject } from '../../core/json/json.ts';
import { IGNORED_CHANGES, IMMUTABLE_FIELDS } from '../../core/kube/immutable-fields.ts';
import { changedImmutableFields, ignoredChanges, refusedImmutableFields } from '../../core/kube/immutable.ts';
import { isBuiltIn } from '../../core/kube/kinds.ts';
import { conditionOf } from '../../core/kube/metadata.ts';
import { refOf } from '../../core/kube/object.ts';
import { REPLACEABLE_KINDS } from '../../core/kube/replaceable-kinds.ts';
import { withoutStringData } from '../../core/kube/secrets.ts';
import { sample, SAMPLES } from '../support/built-in-kinds.ts';
import { startCluster } from '../support/cluster.ts';
import { changes } from '../support/immutable-changes.ts';

let client: Client;
beforeAll(async () => {
  const cluster = await startCluster({ certManager: false, dualStack: true });
  await cluster.kubectl(['create', 'serviceaccount', 'other', '--namespace=default']);
  client = connect({ kubeconfig: cluster.kubeconfig });
  await client.discover();
});

const refTo = (object: any) => ({ ...refOf(object), namespace: 'default' });
const tryApply = (object: any) => orRefusal(client.apply(refTo(object), withoutStringData(object), { dryRun: true }));

const untilEstablished = (crd: any) =>
  expect.poll(async () => conditionOf(await client.get(refTo(crd)), 'Established')?.status).toBe('True');

/** A CRD's names are fixed only once it is established. */
async function create(object: any) {
  const live = await client.apply(refTo(object), object);
  if (object.kind === 'CustomResourceDefinition') await untilEstablished(object);
  return live;
}

/** What an object says, apart from what the cluster makes up for each one. */
const meaningOf = ({ metadata, status: _status, ...rest }: any) =>
  JSON.parse(
    JSON.stringify(rest, (key, value) =>
      /^(nodeName|clusterIPs)$|controller-uid$/.test(key) || equal(value, {}) ? undefined : value,
    )
      .replaceAll(metadata.name.replace(/^\w+\.(.*)\.example\.com$/, '$1'), 'NAME')
      .replace(/kube-api-access-\w+|127\.77\.\d+\.\d+/g, 'ASSIGNED'),
  );

const CHANGES = changes(1);

it.each(CHANGES)('$kind: the server agrees about $field (%#)', async ({ field, before, after }) => {
  const expected = field ? [field] : [];
  expect(changedImmutableFields(before, after)).toEqual(expected);

  const live = await create(before);
  const answer = await tryApply(after);
  const isRefused = answer instanceof ApiError;
  const refused = isRefused ? refusedImmutableFields(live, after, answer.refusedFields) : [];
  expect([...ignoredChanges(live, after), ...refused]).toEqual(expected);
  expect(isRefused && !field).toBe(false);
  expect(changedImmutableFields(live, after)).toEqual(expect.arrayContaining(expected));
  if (!field || isRefused) return;
  const fresh = await client.apply(
    { ...refTo(after), name: 'fresh' },
    { ...after, metadata: { name: 'fresh' } },
    { dryRun: true },
  );
  expect(meaningOf(answer)).toEqual(meaningOf(live));
  expect(meaningOf(answer)).not.toEqual(meaningOf(fresh));
});

it('has a change for each row of the table', () => {
  const rowsOf = (table: typeof IMMUTABLE_FIELDS) =>
    table.flatMap(([kinds, rows]) => kinds.flatMap(({ kind }) => rows.map(({ path }) => `${kind} ${path}`)));
  const tried = (isIgnored: boolean) =>
    CHANGES.filter(({ before, after }) => ignoredChanges(before, after).length > 0 === isIgnored).map(
      ({ kind, field }) => `${kind} ${field}`,
    );
  // A ClusterRoleBinding can refer to only one kind.
  expect(rowsOf(IMMUTABLE_FIELDS).filter((row) => !tried(false).includes(row))).toEqual([
    'ClusterRoleBinding roleRef.kind',
  ]);
  expect(rowsOf(IGNORED_CHANGES).filter((row) => !tried(true).includes(row))).toEqual([]);
});

it('has a sample of each built-in kind that may be deleted and that the server serves', () => {
  const lacking = Object.entries(REPLACEABLE_KINDS)
    .flatMap(([group, kinds]) => kinds.map((kind) => ({ apiVersion: group ? `${group}/v1` : 'v1', kind })))
    .filter((one) => isBuiltIn(one) && !SAMPLES.some(({ kind }) => kind === one.kind));
  expect(lacking.filter((kind) => client.discovery.serves(kind))).toEqual([]);
});

/** The value with each of its members changed or removed in turn. */
function variantsOf(value: any): [path: string, value: any][] {
  if (typeof value === 'string') return [['', `${value}b`]];
  if (typeof value === 'number') return [['', value + 1]];
  if (typeof value === 'boolean') return [['', !value]];
  return Object.entries(value).flatMap(([key, member]) => {
    const put = (next: any) =>
      isObject(value) ? { ...value, [key]: next } : value.toSpliced(key, 1, ...[next ?? []].flat());
    return [[' removed', undefined], ...variantsOf(member)].map(([path, next]): any => [`.${key}${path}`, put(next)]);
  });
}

it.each(SAMPLES.map(({ kind }) => kind))('%s: the table is right about every field of the sample', async (kind) => {
  const [before, other] = [sample(kind, `old-${kind.toLowerCase()}`), sample(kind, `new-${kind.toLowerCase()}`)];
  await create(before);
  const variantsIn = ({ apiVersion, metadata, kind: _kind, ...body }: any) =>
    variantsOf(body).map(([path, variant]) => ({ path, object: { apiVersion, kind, metadata, ...variant } }));
  const twins = variantsIn(other);
  const [onServer, inTable]: Record<string, boolean>[] = [{}, {}];
  for (const [place, { path, object }] of variantsIn(before).entries()) {
    const [updated, created] = await Promise.all([tryApply(object), tryApply(twins[place]!.object)]);
    // A CRD's stored version may go after a migration.
    if (created instanceof ApiError || path === '.spec.versions.0.name') continue;
    onServer![path] = updated instanceof ApiError || !equal(meaningOf(updated), meaningOf(created));
    inTable![path] = changedImmutableFields(before, object).length > 0;
  }
  expect(Object.keys(onServer!).length).toBeGreaterThan(0);
  expect(inTable).toEqual(onServer);
});
