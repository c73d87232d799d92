/** A node port or cluster IP has one holder, so a Service can get it only once another has given it up. */
import type { InventoryRecord } from '../../core/generated/inventory.ts';
import { shortHash } from '../../core/hash.ts';
import { withChanged } from '../../core/json/json.ts';
import { SERVICE } from '../../core/kube/kinds.ts';
import { describeRef, identityOf, isKind, type KubeObject, type ObjectRef } from '../../core/kube/object.ts';
import { allocationsOf, serviceView } from '../../core/kube/services.ts';
import { removalCommand } from '../compare/retention.ts';
import { contentOf, type ObjectStatus, type Write } from '../model/change.ts';
import { IN_THE_WAY, stalled, waiting } from '../model/health.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { isGoing } from './needed.ts';
import { planLeaving, type Progress } from './prune.ts';
import { withRetryState, type Planning } from './turn.ts';

/** What one Service needs and another has. */
type Clash = { readonly write: Write; readonly holder: ObjectRef; readonly held: string };

/** By identity, what takes the place of an object's own status. `first` are the writes that a forecast has beside those. */
export type Room = { readonly statuses: ReadonlyMap<string, ObjectStatus>; readonly first: readonly Write[] };

const serviceWrites = (objects: readonly ObjectStatus[]): Write[] =>
  objects.flatMap(({ change }) =>
    change && change.action !== 'prune' && change.action !== 'repair' && isKind(change.ref, SERVICE) ? change : [],
  );

const isSame = (a: ObjectRef, b: ObjectRef): boolean => identityOf(a) === identityOf(b);

/** Only the Installation's own Services are observed. */
export function clashesOf(write: Write, { cluster, inventory }: Snapshot): Clash[] {
  return (isKind(write.ref, SERVICE) ? allocationsOf(contentOf(write.desired)) : []).flatMap((held) => {
    const holds = (ref: ObjectRef): boolean => isKind(ref, SERVICE) && allocationsOf(cluster.get(ref)).includes(held);
    const holder = inventory.objects.find((record) => holds(record) && !isSame(record, write.ref));
    return holder ? { write, holder, held } : [];
  });
}

/** The Services that this one waits for, directly or through others. A Set's loop also reaches what is added on the way. */
function awaitedBy(ref: ObjectRef, clashes: readonly Clash[]): Set<string> {
  const holdersFor = (identity: string): string[] =>
    clashes.filter(({ write }) => identityOf(write.ref) === identity).map(({ holder }) => identityOf(holder));
  const awaited = new Set(holdersFor(identityOf(ref)));
  for (const identity of awaited) for (const holder of holdersFor(identity)) awaited.add(holder);
  return awaited;
}

const isNodePort = (service: KubeObject | undefined): boolean => serviceView(service).spec.json['type'] === 'NodePort';

/** Without its node ports for a moment, a Service keeps its address. A load balancer would not survive that. */
function steppingAside(write: Write): Write {
  const object = withChanged(contentOf(write.desired), ['spec'], (spec) => ({
    ...spec,
    type: 'ClusterIP',
    externalTrafficPolicy: undefined,
    ports: serviceView({ spec }).spec.ports.map(({ json }) => ({ ...json, nodePort: undefined })),
  }));
  const desired = { ...write.desired, object, hash: shortHash(`${write.desired.hash} aside`) };
  return { ...write, desired, why: 'it swaps node ports with another Service, and gives up its own first' };
}

/** One Service of each ring in which all wait for each other. */
function ringBreakers(clashes: readonly Clash[], isInRing: (ref: ObjectRef) => boolean): Write[] {
  const breakers: Write[] = [];
  for (const { write } of clashes) {
    const holdsPortsOnly = clashes.every(({ holder, held }) => !isSame(holder, write.ref) || held.startsWith('node'));
    const isAble = holdsPortsOnly && isNodePort(write.live) && isNodePort(contentOf(write.desired));
    const awaited = awaitedBy(write.ref, clashes);
    const isBroken = breakers.some(({ ref }) => awaited.has(identityOf(ref)));
    if (isAble && isInRing(write.ref) && !isBroken) breakers.push(write);
  }
  return breakers;
}

/** The holders that are no longer wanted go ahead of their time, if they could go at the end of the update. */
export function makeRoom(unwanted: readonly InventoryRecord[], progress: Progress, planning: Planning): Room {
  const all = serviceWrites(progress.staying).flatMap((write) => clashesOf(write, planning.baseline.snapshot));
  if (all.length === 0) return { statuses: new Map(), first: [] };
  const pruned = planLeaving(unwanted, { ...progress, isThrough: true }, planning).filter(
    (status) => isGoing(status) && all.some(({ holder }) => isSame(holder, status.ref)),
  );
  const clashes = all.filter(({ holder }) => !pruned.some(({ ref }) => isSame(ref, holder)));
  const { statuses, first } = inTurn(clashes, progress.staying, planning);
  return { statuses: new Map([...pruned, ...statuses].map((status) => [status.identity, status])), first };
}

/** A write waits while the holder's own write is still to come. A forecast has all of them. */
function inTurn(
  clashes: readonly Clash[],
  staying: readonly ObjectStatus[],
  planning: Planning,
): { statuses: ObjectStatus[]; first: Write[] } {
  const isInRing = (ref: ObjectRef): boolean => awaitedBy(ref, clashes).has(identityOf(ref));
  const breakers = ringBreakers(clashes, isInRing);
  const willEnd = ({ write, holder, held }: Clash): boolean => {
    const next = serviceWrites(staying).find(({ ref }) => isSame(ref, holder));
    if (!next || allocationsOf(contentOf(next.desired)).includes(held)) return false;
    return !isInRing(write.ref) || breakers.some(({ ref }) => awaitedBy(write.ref, clashes).has(identityOf(ref)));
  };
  const isForecast = planning.waitMode === 'forecast';
  const statuses = staying.flatMap((status): ObjectStatus[] => {
    const own = clashes.filter(({ write }) => write === status.change);
    const lasting = own.find((clash) => !willEnd(clash));
    if (lasting) return [blocked(status, lasting, isForecast)];
    if (!own[0] || isForecast) return [];
    const breaker = breakers.find((write) => write === status.change);
    const health = waiting(describeClash(own[0]));
    return [withRetryState({ ...status, health, change: breaker && steppingAside(breaker) }, planning)];
  });
  return { statuses, first: isForecast ? breakers.map(steppingAside) : [] };
}

const describeClash = ({ write, holder, held }: Clash): string =>
  `${describeRef(write.ref)} needs the ${held}, which ${describeRef(holder)} has`;

function blocked(status: ObjectStatus, clash: Clash, isForecast: boolean): ObjectStatus {
  const message = `${describeClash(clash)}. To free it, run: ${removalCommand(clash.holder)}`;
  const change = isForecast ? status.change : undefined;
  return { ...status, health: stalled(IN_THE_WAY, message), hasFailed: true, change };
}
