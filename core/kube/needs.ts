/** Which objects cannot be deleted yet, though they hold no data themselves, because of others that stay. */
import { groupBy } from '../lists.ts';
import { secretIssuedFor } from './certificates.ts';
import { CERTIFICATE, ISSUER, JOB, SECRET, SERVICE, type Kind } from './kinds.ts';
import { conditionOf, metadataOf, uidOf } from './metadata.ts';
import { describeRef, identityOf, isKind, refOf, type KubeObject } from './object.ts';
import { podSpecPath } from './pods.ts';
import { isBehind } from './services.ts';
import { accountsBoundBy, objectsUsedBy } from './usage.ts';
import { hasExited } from './workload-status.ts';

export type Scene = {
  /** Unwanted, and about to be deleted. */
  readonly going: readonly KubeObject[];
  /** Unwanted, but staying. Such a workload has to go on as it is, so it also needs its Services and its RBAC. */
  readonly kept: readonly KubeObject[];
  /** What the payload has. It needs only what it names, since a release may well drop a Service or a permission. */
  readonly wanted: readonly KubeObject[];
  /** The Pods that belong to none of these. */
  readonly pods: readonly KubeObject[];
  /** By the uid of an owner, something else with data that the garbage collector would delete with it. */
  readonly dependents: ReadonlyMap<string, string>;
};

const identify = (object: KubeObject): string => identityOf(refOf(object));
const describe = (object: KubeObject): string => describeRef(refOf(object));

/** The kinds that matter in `Scene.wanted`: workloads, and the way from a Secret to whatever fills it. */
export function mayNeedOthers(kind: Kind): boolean {
  return podSpecPath(kind) !== undefined || isKind(kind, SECRET, CERTIFICATE, ISSUER, SERVICE);
}

/** For `Scene.dependents`. */
export function dependentsAmong(objects: readonly KubeObject[]): [string, string][] {
  return objects.flatMap((object) =>
    metadataOf(object).ownerReferences.map(({ uid }): [string, string] => [uid, describe(object)]),
  );
}

export const ownsData = (dependent: string): string => `it owns ${dependent}, which would be deleted with it`;

function mayRun(object: KubeObject): boolean {
  const hasEnded =
    isKind(object, JOB) && ['Complete', 'Failed'].some((it) => conditionOf(object, it)?.status === 'True');
  return podSpecPath(object) !== undefined && !hasEnded && !hasExited(object);
}

function issuedIdentity(object: KubeObject): string | undefined {
  const name = secretIssuedFor(object);
  return name && identityOf({ ...SECRET, namespace: object.metadata.namespace, name });
}

/** By identity, why each of the `going` that has to stay does, in words that follow "because". */
export function whyStillNeeded({ going, kept, wanted, pods, dependents }: Scene): Map<string, string> {
  const unwanted = new Map([...going, ...kept].map((object) => [identify(object), object]));
  const inPayload = new Map(wanted.map((object) => [identify(object), object]));
  const [unwantedIssuers, wantedIssuers] = [
    groupBy(unwanted.values(), issuedIdentity),
    groupBy(wanted, issuedIdentity),
  ];
  const bound = [...unwanted].flatMap(([binding, it]) => accountsBoundBy(it).map((account) => ({ account, binding })));
  const services = going.filter((object) => isKind(object, SERVICE));
  const undecided = new Set(going);
  const [reasons, used] = [new Map<string, string>(), new Set<string>()];

  const bindingsOf = (identity: string): string[] =>
    bound.filter(({ account }) => account === identity).map(({ binding }) => binding);
  const servicesOf = (workload: KubeObject): string[] => services.filter((it) => isBehind(workload, it)).map(identify);
  // Two Certificates would fight over one Secret, so the payload's own way to fill it takes over.
  const issuersOf = (secret: string): string[] =>
    (wantedIssuers.get(secret) ?? (inPayload.has(secret) ? [] : (unwantedIssuers.get(secret) ?? []))).map(identify);

  function hold(object: KubeObject | undefined, because: string): void {
    if (!object || !undecided.delete(object)) return;
    reasons.set(identify(object), because);
    stay(object);
  }
  function use(identities: readonly string[], user: KubeObject): void {
    for (const identity of identities) {
      if (used.has(identity)) continue;
      used.add(identity);
      const [leaving, staying] = [unwanted.get(identity), inPayload.get(identity)];
      hold(leaving, `${describe(user)} uses it`);
      const named = [leaving ?? staying].flatMap((object) => (object ? objectsUsedBy(object) : []));
      use([...named, ...issuersOf(identity), ...(leaving ? bindingsOf(identity) : [])], user);
    }
  }
  function holdOwners(owned: Iterable<readonly [string, string]>): void {
    for (const [uid, dependent] of owned) {
      const owner = going.find((object) => uidOf(object) === uid);
      hold(owner, ownsData(dependent));
    }
  }
  function stay(object: KubeObject): void {
    holdOwners(dependentsAmong([object]));
    const named = objectsUsedBy(object);
    if (mayRun(object)) use([...named, ...named.flatMap(bindingsOf), ...servicesOf(object)], object);
  }

  holdOwners(dependents);
  for (const object of kept) stay(object);
  for (const workload of wanted.filter(mayRun)) use(objectsUsedBy(workload), workload);
  for (const pod of pods.filter(mayRun)) use([...objectsUsedBy(pod), ...servicesOf(pod)], pod);
  return reasons;
}
