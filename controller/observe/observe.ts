import { ENDPOINT_SLICE, isWorkload, POD, ROLLOUT } from '../../core/kube/kinds.ts';
import { unique } from '../../core/lists.ts';
import { identityOf, type KubeObject, type ObjectRef } from '../../core/kube/object.ts';
import type { Payload } from '../../core/payload/payload.ts';
import type { TrackedSecret } from '../../core/payload/secret-use.ts';
import type { Client } from '../kube/client.ts';
import type { Observer } from './observer.ts';
import { wantedDigest } from '../plan/hold.ts';
import type { Situation } from '../model/snapshot.ts';
import { guardScope } from '../plan/finalizers.ts';
import { trackedSecrets } from '../compare/secret-hashes.ts';
import { installationRef, rolloutOf, type Installation } from '../model/installation.ts';
import { loadRevision, revisionsInUse } from '../state/revisions.ts';

/** What the records say is in play, before any of it has been looked at. */
export type Brief = Pick<Situation, 'installation' | 'inventory' | 'image' | 'wanted' | 'revisions'> & {
  readonly tracked: readonly TrackedSecret[];
};

export type Settings = Pick<Situation, 'writesPreinstalled' | 'progressDeadlineMs'>;

export type Survey = Situation &
  Brief & {
    /** The Secrets that ask to be kept until synced. */
    readonly labelled: readonly KubeObject[];
    /** The namespaces in which those cannot be listed. */
    readonly unguarded: readonly (string | undefined)[];
  };

/** `loaded` spares reading again the revisions of the last pass. */
export async function briefOf(
  client: Client,
  known: Pick<Brief, 'image' | 'installation' | 'inventory'>,
  loaded: Brief['revisions'],
): Promise<Brief> {
  const { image, inventory, installation } = known;
  const digest = wantedDigest(known);
  const revisions = new Map<string, Payload>();
  for (const inUse of unique([...revisionsInUse(inventory), digest ?? image.index.digest])) {
    const stored = inventory.revisions.find((revision) => revision.digest === inUse && revision.complete);
    const atHand = inUse === image.index.digest ? image : loaded.get(inUse);
    const payload = atHand ?? (stored && (await loadRevision(client, image.index, stored)));
    if (payload) revisions.set(inUse, payload);
  }
  const tracked = trackedSecrets(revisions.values(), installation.spec);
  return { ...known, wanted: revisions.get(digest ?? ''), revisions, tracked };
}

export function guardedNamespaces({ image, tracked }: Brief): (string | undefined)[] {
  return unique([image.index.namespace, ...tracked.map((secret) => secret.namespace)]);
}

function objectsInPlay({ revisions, inventory }: Brief, { writesPreinstalled }: Settings): ObjectRef[] {
  const entries = [...revisions.values()].flatMap(({ index }) => index.objects);
  const others = new Set(entries.filter((entry) => entry.preinstalled && !writesPreinstalled).map(identityOf));
  return [...entries, ...inventory.objects].filter((ref) => others.size === 0 || !others.has(identityOf(ref)));
}

export async function survey(observer: Observer, brief: Brief, settings: Settings): Promise<Survey> {
  const { installation, tracked } = brief;
  const objects = objectsInPlay(brief, settings);
  const namespaces = unique(objects.filter(isWorkload).map((workload) => workload.namespace));
  const guards = guardedNamespaces(brief).map((namespace) => guardScope(installation.name, namespace));
  const cluster = await observer.observe(
    [...objects, ...tracked, installationRef(installation.name)],
    [
      ROLLOUT,
      ...guards,
      ...namespaces.flatMap((namespace) => [POD, ENDPOINT_SLICE].map((kind) => ({ ...kind, namespace }))),
    ],
  );
  return {
    ...brief,
    writesPreinstalled: settings.writesPreinstalled,
    progressDeadlineMs: settings.progressDeadlineMs,
    cluster,
    labelled: guards.flatMap((scope) => cluster.select(scope) ?? []),
    unguarded: guards.filter((scope) => !cluster.select(scope)).map((scope) => scope.namespace),
    rollouts: cluster.list(ROLLOUT, undefined).map(rolloutOf),
    setbacks: new Map(),
    blocks: [],
    now: Date.now(),
  };
}

/** Settings that hold for one run of `apply` or `plan`, and are not stored. */
export type Permits = { readonly adopt?: boolean; readonly allowDataLoss?: readonly string[] };

export function withPermits(installation: Installation, { adopt, allowDataLoss = [] }: Permits): Installation {
  const { spec } = installation;
  return {
    ...installation,
    spec: { ...spec, adopt: adopt || spec.adopt, allowDataLoss: [...(spec.allowDataLoss ?? []), ...allowDataLoss] },
  };
}
