import * as permissions from '../../core/install/permissions.ts';
import { CERTIFICATE, CRD, type Kind } from '../../core/kube/kinds.ts';
import { groupBy, summarize, unique } from '../../core/lists.ts';
import { describeRef, groupKindOf, groupOf, isKind } from '../../core/kube/object.ts';
import type { Payload } from '../../core/payload/payload.ts';
import { describePermission, type Permission } from '../../core/kube/rbac.ts';
import type { IndexedObject } from '../../core/generated/index.ts';
import type { Inventory } from '../../core/generated/inventory.ts';
import type { Client } from '../kube/client.ts';
import { contentOf } from '../compare/desired.ts';
import { holdOf } from '../plan/hold.ts';
import { layoutOf } from '../../core/payload/layout.ts';
import { isFrozen, makePlan, verdictsOf, type Plan } from '../plan/plan.ts';
import type { Block, Situation } from '../model/snapshot.ts';
import { CONFLICT, type ApplyStep } from '../compare/object.ts';
import { missingPermissions } from './access.ts';
import { DATA_LOSS, dataLossRisk } from './data-loss.ts';

export type Preflight = {
  readonly blocks: readonly Block[];
  /** The CRDs that a rollback leaves at their newer schema. */
  readonly keptCrds: readonly string[];
};

export function withKeptCrds(inventory: Inventory, keptCrds: readonly string[], target: Payload): Inventory {
  const objects = inventory.objects.map((record) => ({
    ...record,
    keptFor: isKind(record, CRD) && keptCrds.includes(record.name) ? target.index.digest : undefined,
  }));
  return { ...inventory, objects };
}

export function pluralsOf(client: Client, payload: Payload): permissions.Plurals {
  return (kind) => client.discovery.find(kind)?.plural ?? permissions.pluralsIn(payload)(kind);
}

/** The wanted payload, if it has not begun and nothing else keeps it from beginning. */
export function payloadToBegin(situation: Situation): Payload | undefined {
  const { wanted, inventory } = situation;
  return wanted?.index.digest === inventory.target || isFrozen(holdOf(situation)) ? undefined : wanted;
}

/** Looks at the whole install or update, past any gate, before its first write. */
export async function preflight(client: Client, situation: Situation, target: Payload): Promise<Preflight> {
  const plan = makePlan(
    {
      ...situation,
      installation: { ...situation.installation, deploymentStage: undefined, updateTargetStage: undefined },
      inventory: withKeptCrds(situation.inventory, [], target),
      setbacks: new Map(),
      blocks: [],
    },
    'forecast',
  );
  const steps = plan.steps.filter((step) => step.action !== 'prune');
  const denied = await missingPermissions(client, permissionsFor(plan, steps, situation, pluralsOf(client, target)));
  const blocks = [...missingKinds(steps, target, situation), ...deniedPermissions(denied), ...conflicts(plan)];

  const keptCrds: string[] = [];
  for (const step of steps.filter(({ ref, live }) => live && isKind(ref, CRD))) {
    const live = await client.get(step.ref);
    const isAllowed = situation.installation.spec.allowDataLoss?.includes(step.ref.name) ?? false;
    const risk = live && (await dataLossRisk(client, live, contentOf(step.desired), isAllowed));
    if (risk && goesBack(step, situation.inventory)) keptCrds.push(step.ref.name);
    else if (risk) blocks.push({ reason: DATA_LOSS, message: risk });
  }
  return { blocks, keptCrds };
}

function goesBack({ ref, record }: ApplyStep, { revisions, objects }: Inventory): boolean {
  const placeOf = (digest: string | undefined): number => revisions.findIndex((revision) => revision.digest === digest);
  const now = objects.find((candidate) => isKind(candidate, CRD) && candidate.name === ref.name)?.revision;
  return placeOf(record.revision) >= 0 && placeOf(record.revision) < placeOf(now);
}

function permissionsFor(
  plan: Plan,
  steps: readonly ApplyStep[],
  { cluster }: Situation,
  plurals: permissions.Plurals,
): Permission[] {
  const { target } = plan;
  const staying = verdictsOf({ ...plan, leaving: [] });
  const unread = new Set(staying.filter(({ ref }) => cluster.unreadable(ref)).map(({ identity }) => identity));
  const entries = [
    ...steps.map((step) => step.desired.entry),
    ...[...unread].flatMap((identity) => layoutOf(target).byIdentity.get(identity) ?? []),
  ];
  return [
    ...permissions.permissionsToRecord(target.index, 1),
    ...entries.flatMap((entry) => [
      ...permissions.permissionsToRead(entry, plurals),
      ...permissions.permissionsToWrite(entry, target, plurals),
    ]),
  ];
}

function deniedPermissions(denied: readonly Permission[]): Block[] {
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

export function conflicts(plan: Plan): Block[] {
  return verdictsOf(plan).flatMap(({ health }) =>
    health.state === 'stalled' && health.reason === CONFLICT ? health : [],
  );
}

/** cert-manager has to be running before its kinds are used. For any other kind the CRD is enough. */
function missingKinds(steps: readonly ApplyStep[], target: Payload, { cluster }: Situation): Block[] {
  const { stages, objects } = target.index;
  const turnOf = (entry: IndexedObject): number =>
    stages.findIndex(({ name }) => name === layoutOf(target).stageOf(entry));
  const isCertManagers = (kind: Kind): boolean => groupOf(kind) === groupOf(CERTIFICATE);
  const isProvided = (entry: IndexedObject): boolean =>
    objects.some(
      (crd) =>
        crd.defines !== undefined &&
        `${crd.defines}${crd.name.slice(crd.name.indexOf('.'))}` === groupKindOf(entry) &&
        (!isCertManagers(entry) || turnOf(crd) <= turnOf(entry)),
    );
  // An aggregated API brings its kinds only once it runs.
  const isAggregated = (entry: IndexedObject): boolean =>
    objects.some(
      ({ kind, name }) => kind === 'APIService' && name === entry.apiVersion.split('/').toReversed().join('.'),
    );
  const lacking = steps
    .map((step) => step.desired.entry)
    .filter((entry) => !cluster.serves(entry) && !isProvided(entry) && !isAggregated(entry));

  return [...groupBy(lacking, (entry) => (isCertManagers(entry) ? '' : `${entry.kind} in ${entry.apiVersion}`))].map(
    ([kind, users]) => {
      const examples = summarize(users.map(describeRef), 3);
      const message = kind
        ? `The cluster does not serve ${kind} (${examples}). Install its CRD, or leave it out with "exclude"`
        : `This payload needs cert-manager (${examples}), and neither the cluster nor an earlier stage has it. ` +
          'Install cert-manager first, or add it as an operator of the first stage';
      return { reason: kind ? 'MissingKind' : 'MissingCertManager', message };
    },
  );
}
