/** Works out a lost inventory. What cannot be known is left as it is, and said. */
import type { HookRun, Inventory, InventoryRecord, StoredRevision } from '../../core/generated/inventory.ts';
import { CRD, JOB, NAMESPACE } from '../../core/kube/kinds.ts';
import { describeRef, identityOf, isKind } from '../../core/kube/object.ts';
import { groupBy, summarize, unique } from '../../core/lists.ts';
import { hasOperatorOn } from '../../core/payload/disabled.ts';
import { releaseOf } from '../../core/payload/hooks.ts';
import { layoutOf } from '../../core/payload/layout.ts';
import { isOptional } from '../../core/payload/optional.ts';
import type { Payload } from '../../core/payload/payload.ts';
import { placeOf, type Source } from '../model/change.ts';
import type { Installation } from '../model/installation.ts';
import { UNKNOWN, type Slot } from '../model/records.ts';
import { operatorsWithHooks } from './hook-runs.ts';
import { leftOutHook } from './hooks.ts';
import { isEnabled } from './overrides.ts';

/** An object of ours in the cluster, with the digests of the payloads that its content agrees with. */
export type Sighting = {
  readonly uid: string | undefined;
  readonly like: readonly string[];
  /** We have not written it. It is a restored copy, or someone has applied the payload's files. */
  readonly hasOnlyLabel?: boolean;
};

export type Evidence = {
  readonly installation: Installation;
  readonly bundledPayload: Payload;
  /** A slot without a payload is damaged. */
  readonly found: readonly (Slot & { readonly payload: Payload | undefined })[];
  /** By identity. An object that is absent or not ours has none. */
  readonly sightings: ReadonlyMap<string, Sighting | 'unreadable' | undefined>;
};

/** `stored` is in the order in which the payloads were first applied, as far as that can be told. */
type Case = Evidence & { readonly stored: readonly Payload[]; readonly wanted: Payload | undefined };

type Course = { readonly deployed?: Payload; readonly isSettled: boolean };

export function recordOf({ entry, payload }: Source, rest: Partial<InventoryRecord> = {}): InventoryRecord {
  const { ref, ...place } = placeOf(entry, layoutOf(payload).stageOf(entry));
  return { ...ref, ...place, revision: payload.index.digest, hook: entry.hook && true, ...rest };
}

function sightingIn({ sightings }: Evidence, { entry }: Pick<Source, 'entry'>): Sighting | undefined {
  const sighting = sightings.get(identityOf(entry));
  return sighting === 'unreadable' ? undefined : sighting;
}

const isLike = (sighting: Sighting | undefined, { index }: Payload): boolean =>
  sighting?.like.includes(index.digest) === true;

const isOff = ({ entry, payload }: Source, { spec }: Installation): boolean =>
  !hasOperatorOn(entry, (operator) => isEnabled(spec, operator, payload));

/** Slots take turns, so their numbers say nothing about the order. */
function inOrder({ found, installation }: Evidence): Payload[] {
  const known = installation.status.knownVersions ?? [];
  const payloads = unique(found.flatMap(({ payload }) => payload ?? []));
  const isAllKnown = payloads.every(({ index }) => known.includes(index.version));
  return payloads.toSorted(({ index: a }, { index: b }) =>
    isAllKnown
      ? known.indexOf(a.version) - known.indexOf(b.version)
      : a.version.localeCompare(b.version, 'en', { numeric: true }),
  );
}

/** The one that most objects agree with, or else the latest. */
function likeliest(payloads: readonly Payload[], evidence: Evidence): Payload | undefined {
  const count = (payload: Payload): number =>
    payload.index.objects.filter((entry) => isLike(sightingIn(evidence, { entry }), payload)).length;
  return payloads.toSorted((a, b) => count(a) - count(b)).at(-1);
}

/** A version's name may have been used twice. */
function named(version: string | undefined, known: Pick<Case, 'stored'> & Evidence): Payload | undefined {
  return likeliest(
    known.stored.filter(({ index }) => index.version === version),
    known,
  );
}

/** A restore leaves out a Job that has finished. What an operator that is off has left may be of any version. */
function isInstalled(payload: Payload, evidence: Evidence): boolean {
  return layoutOf(payload).entries.every((entry) => {
    const sighting = sightingIn(evidence, { entry });
    if (entry.preinstalled ?? entry.phase === 'namespaces') return true;
    if (isOff({ entry, payload }, evidence.installation)) return true;
    if (sighting) return isLike(sighting, payload);
    return isKind(entry, JOB) || isOptional(entry, payload) || leftOutHook({ entry, payload });
  });
}

function courseIn(known: Case): Course {
  const { installation, stored, wanted } = known;
  const { deployedVersion, targetVersion, reachedStage } = installation.status;
  if ((deployedVersion ?? reachedStage) !== undefined) {
    return { deployed: named(deployedVersion, known), isSettled: deployedVersion === targetVersion && !reachedStage };
  }
  const installed = stored.filter((payload) => isInstalled(payload, known));
  const whole = installed.find((payload) => payload === wanted) ?? likeliest(installed, known);
  if (whole || !wanted) return { deployed: whole, isSettled: true };
  // In mid-update, the objects whose turn has not come tell where it began.
  const behind = wanted.index.objects.map((entry) => sightingIn(known, { entry })).filter((it) => !isLike(it, wanted));
  const origins = stored.filter((payload) => behind.some((sighting) => isLike(sighting, payload)));
  return { deployed: likeliest(origins, known), isSettled: false };
}

/** The status is written before the objects, so it can vouch only for an operator that was at rest. */
function vouchedFor(
  known: Case,
  { deployed, isSettled }: Course,
): (operator: string | undefined) => Payload | undefined {
  const { operators = [], deployedVersion } = known.installation.status;
  const resting = operators.filter(({ state }) => ['Complete', 'Held', 'Pending'].includes(state));
  const at = new Map(resting.map(({ name, version }) => [name as string | undefined, named(version, known)]));
  return (operator) => (isSettled && deployedVersion !== undefined ? deployed : at.get(operator));
}

const isExpected = (source: Source, installation: Installation): boolean =>
  !source.entry.preinstalled && !source.entry.hook && !isOff(source, installation);

/** Its owner may have been told that it stays. And a site that has an operator off may run its own from our files. */
function isStray(inPlay: readonly Source[], { hasOnlyLabel }: Sighting, installation: Installation): boolean {
  const wouldBePruned = (it: Source): boolean => isOff(it, installation) && !isKind(it.entry, CRD, NAMESPACE);
  return inPlay.every((source) => hasOnlyLabel === true && wouldBePruned(source));
}

function recordsIn(known: Case, course: Course): InventoryRecord[] {
  const { stored, bundledPayload, wanted, installation } = known;
  const vouched = vouchedFor(known, course);
  const sources = unique([bundledPayload, ...stored.toReversed()]).flatMap((payload) =>
    payload.index.objects.map((entry) => ({ entry, payload })),
  );
  return [...groupBy(sources, ({ entry }) => identityOf(entry)).values()].flatMap((same) => {
    const from = (payload: Payload | undefined): Source | undefined => same.find((it) => it.payload === payload);
    const said = same.find(({ entry, payload }) => vouched(entry.operator) === payload);
    const inPlay = [said, from(course.deployed), from(wanted ?? bundledPayload)].flatMap((it) => it ?? []);
    const [first] = [...inPlay, ...same];
    const sighting = first && sightingIn(known, first);
    if (!first || !sighting) {
      return said && isExpected(said, installation) ? recordOf(said, { uid: UNKNOWN }) : [];
    }
    const { uid } = sighting;
    if (isStray(inPlay, sighting, installation)) return recordOf(first, { uid, released: true, stray: true });
    if (first.entry.hook) return recordOf(first, { uid });
    // A schema that differs may be a newer one, under which resources are stored.
    const edited = isKind(first.entry, CRD) ? undefined : said;
    const source = [...inPlay, ...same].find(({ payload }) => isLike(sighting, payload)) ?? edited;
    return source ? recordOf(source, { uid }) : recordOf(first, { uid, revision: UNKNOWN });
  });
}

/** For the operators whose hooks are known to be over: the status says so, or the update does not change them. */
function finishedRuns(known: Case, { deployed }: Course): HookRun[] {
  const { installation, wanted } = known;
  if (!wanted) return [];
  const finishedAt = (operator: string): Payload | undefined => {
    const status = installation.status.operators?.find(({ name }) => name === operator);
    if (status?.state === 'Complete') return named(status.version, known);
    const isThere = layoutOf(wanted).entries.some(
      (entry) => entry.operator === operator && entry.phase === 'workloads' && sightingIn(known, { entry }),
    );
    return isThere && deployed && releaseOf(deployed, operator) === releaseOf(wanted, operator) ? deployed : undefined;
  };
  return operatorsWithHooks(wanted, installation).flatMap(({ name: operator }): HookRun[] => {
    const payload = finishedAt(operator);
    if (!payload) return [];
    const [release, revision] = [releaseOf(payload, operator), payload.index.digest];
    return [{ operator, release, revision, action: 'upgrade', serial: 1, next: 'none', done: [] }];
  });
}

function isAt(payload: Payload, record: InventoryRecord, installation: Installation): boolean {
  const entry = layoutOf(payload).byIdentity.get(identityOf(record));
  if (entry && isOff({ entry, payload }, installation)) return true;
  return record.released ?? record.revision === payload.index.digest;
}

function doubtsIn(known: Case, { deployed }: Course): string[] {
  const { stored, found, sightings, installation, bundledPayload } = known;
  const versions = stored.map(({ index }) => index.version);
  const lost = (installation.status.knownVersions ?? []).filter(
    (version) => !versions.includes(version) && version !== bundledPayload.index.version,
  );
  const entries = [...stored, bundledPayload].flatMap(({ index }) => index.objects);
  const unreadable = unique(entries.filter((it) => sightings.get(identityOf(it)) === 'unreadable').map(describeRef));
  const damaged = found.filter(({ payload }) => !payload).map(({ slot }) => `${slot}`);
  const source = versions.length > 0 ? `the stored versions ${versions.join(', ')}` : 'the running payload';
  return [
    `the inventory was lost, and is rebuilt from ${source}. An object that was kept from any other version is no longer listed`,
    ...(lost.length > 0 ? [`there is no stored copy of ${summarize(lost)} any more, and so no rollback to it`] : []),
    ...(damaged.length > 0
      ? [`the revision in slot ${summarize(damaged)} is damaged, and there is no rollback to it`]
      : []),
    ...(deployed ? [] : ['which version was deployed is not known, so a missing object is created only in its turn']),
    ...(unreadable.length > 0 ? [`${summarize(unreadable)} could not be read, and may not be listed`] : []),
  ];
}

/** A slot that is damaged, or has a second copy, is listed as incomplete, so that it is cleared like one. */
function revisionsIn({ found, stored }: Case): StoredRevision[] {
  const holders = stored.map((payload) => found.find((slot) => slot.payload === payload));
  return [...found.filter((slot) => !holders.includes(slot)), ...holders.flatMap((slot) => slot ?? [])].map((it) => {
    const { version = UNKNOWN, digest = UNKNOWN } = it.payload?.index ?? {};
    return { version, digest, slot: it.slot, parts: it.parts, complete: holders.includes(it) };
  });
}

/** An update that was under way is left to begin again, so that its checks are made again too. */
export function rebuild(evidence: Evidence): Partial<Inventory> {
  const { installation, bundledPayload } = evidence;
  const stored = inOrder(evidence);
  const pin = installation.spec.targetVersion;
  const pinned = named(pin, { ...evidence, stored }) ?? [bundledPayload].find(({ index }) => index.version === pin);
  const known = { ...evidence, stored, wanted: pin ? pinned : bundledPayload };
  const course = courseIn(known);
  const objects = recordsIn(known, course);
  const { deployed } = course;
  const isSettled = course.isSettled && deployed && objects.every((record) => isAt(deployed, record, installation));
  return {
    revisions: revisionsIn(known),
    objects,
    deployed: deployed?.index.digest,
    ...(isSettled && { target: deployed.index.digest, settled: true }),
    hookRuns: finishedRuns(known, course),
    rebuilt: doubtsIn(known, course),
  };
}
