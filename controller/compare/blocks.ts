import { splitCrdName } from '../../core/crd/definition.ts';
import type { IndexedObject } from '../../core/generated/index.ts';
import { CERTIFICATE, type Kind } from '../../core/kube/kinds.ts';
import { describeRef, groupKindOf, groupOf } from '../../core/kube/object.ts';
import { describePermission, type Permission } from '../../core/kube/rbac.ts';
import { groupBy, summarize, unique } from '../../core/lists.ts';
import { layoutOf } from '../../core/payload/layout.ts';
import type { Payload } from '../../core/payload/payload.ts';
import type { ObjectStatus, Write } from '../model/change.ts';
import { FINALIZERS_REMAIN, type Block } from '../model/findings.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { CONFLICT } from './object.ts';
import { isEnabled } from './overrides.ts';

export function finalizerBlocks(objects: readonly ObjectStatus[]): Block[] {
  const messages = objects.flatMap(({ health, operator }) =>
    health.state === 'stalled' && health.reason === FINALIZERS_REMAIN ? `${operator}: ${health.message}` : [],
  );
  return unique(messages).map((message) => ({ reason: FINALIZERS_REMAIN, message }));
}

export function conflicts(objects: readonly ObjectStatus[]): Block[] {
  return objects.flatMap(({ health }) => (health.state === 'stalled' && health.reason === CONFLICT ? health : []));
}

export function deniedPermissions(denied: readonly Permission[]): Block[] {
  const alike = groupBy(denied, (permission) =>
    describePermission({ ...permission, verb: '', name: undefined }).trim(),
  );
  const lines = [...alike].map(([subject, same]) => {
    const names = unique(same.flatMap((permission) => permission.name ?? []));
    return `${unique(same.map((permission) => permission.verb)).join(', ')} on ${subject}${names.length > 0 ? ` (${summarize(names, 10)})` : ''}`;
  });
  const remedy = 'Apply the install/ folder of this payload, or use an account that has them';
  return lines.length > 0
    ? [{ reason: 'MissingRights', message: `Missing rights: ${lines.join('; ')}. ${remedy}` }]
    : [];
}

const isCertManagers = (kind: Kind): boolean => groupOf(kind) === groupOf(CERTIFICATE);

/** cert-manager has to be running before its kinds are used. For any other kind the CRD is enough. */
export function unprovided(
  writes: readonly Write[],
  target: Payload,
  { cluster, installation }: Snapshot,
): IndexedObject[] {
  const { stages, objects } = target.index;
  const turnOf = (entry: IndexedObject): number =>
    stages.findIndex(({ name }) => name === layoutOf(target).stageOf(entry));
  const isProvided = (entry: IndexedObject): boolean =>
    objects.some(
      (crd) =>
        crd.defines !== undefined &&
        `${crd.defines}.${splitCrdName(crd.name).group}` === groupKindOf(entry) &&
        (!isCertManagers(entry) ||
          (turnOf(crd) <= turnOf(entry) && isEnabled(installation.spec, crd.operator, target))),
    );
  // An aggregated API brings its kinds only once it runs.
  const isAggregated = (entry: IndexedObject): boolean =>
    objects.some(
      ({ kind, name }) => kind === 'APIService' && name === entry.apiVersion.split('/').toReversed().join('.'),
    );
  return writes
    .map((write) => write.desired.entry)
    .filter((entry) => !cluster.serves(entry) && !isProvided(entry) && !isAggregated(entry));
}

export function missingKinds(writes: readonly Write[], target: Payload, snapshot: Snapshot): Block[] {
  const lacking = unprovided(writes, target, snapshot);
  return [...groupBy(lacking, (entry) => (isCertManagers(entry) ? '' : `${entry.kind} in ${entry.apiVersion}`))].map(
    ([kind, users]) => {
      const examples = summarize(users.map(describeRef), 3);
      const message = kind
        ? `The cluster does not serve ${kind} (${examples}). Install its CRD, or name it under "optional" or "exclude"`
        : `This payload needs cert-manager (${examples}), and neither the cluster nor an earlier stage has it. ` +
          'Install cert-manager first, or add it as an operator of the first stage';
      return { reason: kind ? 'MissingKind' : 'MissingCertManager', message };
    },
  );
}
