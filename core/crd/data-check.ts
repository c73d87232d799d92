import type { Json, Path } from '../json/json.ts';
import type { Kind } from '../kube/kinds.ts';
import type { KubeObject } from '../kube/object.ts';
import { unique } from '../lists.ts';
import { compareCrds, compareFields, dropsValues } from './changes.ts';
import { decode, shiftingDefaults } from './decoding.ts';
import { converts, crdView, kindIn } from './definition.ts';
import { isWithin, pathTo } from './paths.ts';
import { versionsOf, type CrdVersion } from './schema.ts';
import { isRelabelled, mayBeStoredIn } from './storage.ts';
import { Structural } from './structural.ts';
import { violationsOf } from './violations.ts';

/** What a CRD's change means for one resource, in sentences that name a field and never quote its value. */
export type Inspection = {
  /** Values that the server would drop. */
  readonly losses: readonly string[];
  /** Why the server would refuse the resource as it is. */
  readonly refusals: readonly string[];
  /** What cannot be told without the server. */
  readonly undecided: readonly string[];
};

/** Every stored resource is read as `kind` and inspected. Without a kind, the CRD serves no version to read them in. */
export type DataCheck = { readonly kind: Kind | undefined; readonly inspect: (resource: KubeObject) => Inspection };

type Finding = {
  readonly sort: keyof Inspection;
  readonly place: Path;
  readonly keyword: string;
  readonly fate: string;
};

/** A resource that moves to another version gets that one's defaults when it is written, and not when it is read. */
function findingsIn(resource: Json, schema: Structural, except: Structural, isMoved: boolean): Finding[] {
  const { value, losses } = decode(resource, schema);
  const stored = isMoved ? decode(resource, schema, { fillsDefaults: false }).value : value;
  return [
    ...losses.map(({ place, fate }): Finding => ({ sort: 'losses', place, keyword: fate, fate: `would be ${fate}` })),
    ...violationsOf(value, schema, { except, stored }).map(({ isCertain, ...violation }): Finding => ({
      sort: isCertain ? 'refusals' : 'undecided',
      ...violation,
    })),
  ];
}

const keyOf = ({ sort, place, keyword }: Finding): string => JSON.stringify([sort, place, keyword]);

const SHIFTS = {
  sort: 'undecided',
  keyword: 'default',
  fate: 'holds a default that changes, and changes with it if it was never stored',
} as const;

/** Only what the change brings counts: a resource that already fails a check is no worse off. */
function inspectorOf(was: CrdVersion, now: CrdVersion, group: string): (resource: KubeObject) => Finding[] {
  const [before, after, isMoved] = [Structural.of(was), Structural.of(now), was.name !== now.name];
  return (resource) => {
    const found = findingsIn({ ...resource, apiVersion: `${group}/${now.name}` }, after, before, isMoved);
    const known = new Set(found.length > 0 ? findingsIn(resource, before, after, false).map(keyOf) : []);
    const shifting = isMoved ? [] : shiftingDefaults(resource, before, after);
    return [...found.filter((one) => !known.has(keyOf(one))), ...shifting.map((place) => ({ ...SHIFTS, place }))];
  };
}

const named = (path: string): string => path || 'the resource';

/** What a version that is not served would lose, and the version that is read instead does not show. */
function unseenLosses(was: CrdVersion, targets: CrdVersion[], readable: CrdVersion | undefined): string[] {
  const droppedFor = (version: CrdVersion): string[] =>
    compareFields(was, version)
      .filter(dropsValues)
      .map(({ path }) => path);
  const hidden = readable ? droppedFor(readable) : [''];
  return targets
    .flatMap(droppedFor)
    .filter((path) => hidden.some((other) => isWithin(path, other) || isWithin(other, path)))
    .map((path) => `${named(path)} cannot be read while ${was.name} is not served, and may be dropped`);
}

/** Without a conversion webhook a resource is only relabelled, so it has to fit the storage version as it is. */
function targetsOf(was: CrdVersion, live: KubeObject, next: KubeObject): CrdVersion[] {
  return versionsOf(next).filter(({ name, served, storage }) =>
    name === was.name ? served || storage || mayBeStoredIn(was, live) : storage && isRelabelled(was, live, next),
  );
}

function checkOf(was: CrdVersion, targets: CrdVersion[], live: KubeObject): DataCheck {
  const readable = was.served ? was : versionsOf(live).find(({ served }) => served);
  const isOtherShape = !was.served && converts(live);
  const unseen = was.served ? [] : unseenLosses(was, targets, isOtherShape ? undefined : readable);
  const unsure = isOtherShape ? [`the resource cannot be validated while ${was.name} is not served`] : [];
  const inspectors = isOtherShape ? [] : targets.map((now) => inspectorOf(was, now, crdView(live).spec.group));
  const inspect = (resource: KubeObject): Inspection => {
    const found = inspectors.flatMap((inspector) => inspector(resource));
    const sentences = (sort: keyof Inspection): string[] =>
      found.filter((one) => one.sort === sort).map(({ place, fate }) => `${named(pathTo(place))} ${fate}`);
    return {
      losses: unique([...sentences('losses'), ...unseen]),
      refusals: unique(sentences('refusals')),
      undecided: unique([...sentences('undecided'), ...unsure]),
    };
  };
  return { kind: readable && kindIn(live, readable.name), inspect };
}

/** One for each version whose resources the change may harm. */
export function dataChecksOf(live: KubeObject, next: KubeObject): DataCheck[] {
  const changed = new Set(compareCrds(live, next).map(({ version }) => version));
  return versionsOf(live)
    .filter(({ name }) => changed.has(name))
    .flatMap((was) => {
      const targets = targetsOf(was, live, next);
      return targets.length > 0 ? [checkOf(was, targets, live)] : [];
    });
}
