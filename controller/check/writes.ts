import { asBackedUp } from '../../core/kube/copies.ts';
import { leavesOf } from '../../core/kube/field-sets.ts';
import { areImmutable, changedImmutableFields, hasImmutableFields } from '../../core/kube/immutable.ts';
import { changedByRemoving, ignoredChanges, refusedImmutableFields } from '../../core/kube/immutable.ts';
import { CRD } from '../../core/kube/kinds.ts';
import { metadataOf } from '../../core/kube/metadata.ts';
import { identityOf, isKind, type KubeObject } from '../../core/kube/object.ts';
import { mapLimited, unique } from '../../core/lists.ts';
import { adoptsValues, fieldsToTake, overwriteRisk } from '../compare/adoption.ts';
import { inheritedKeys } from '../compare/generated.ts';
import { stillRefused } from '../compare/removals.ts';
import type { Client } from '../kube/client.ts';
import { hasCode, orRefusal, unless } from '../kube/errors.ts';
import { bodyOf, contentOf, type Write } from '../model/change.ts';
import { findingsKey, type WriteFindings } from '../model/findings.ts';
import type { Installation } from '../model/installation.ts';
import type { Retries } from '../model/step.ts';
import { checkVersions } from './crd-versions.ts';
import { successorFault } from './successor.ts';

type Known = { readonly state: string; readonly findings: WriteFindings };

/** What the findings depend on. A CRD's stored versions are in its status, which the generation does not count. */
function stateOf({ live, desired, ref }: Write): string {
  const { uid, generation, resourceVersion } = metadataOf(live);
  return `${uid} ${isKind(ref, CRD) ? resourceVersion : (generation ?? resourceVersion)} ${desired.hash}`;
}

/** Finds out what stands in the way of writing objects that exist, once for each state of an object. */
export class WriteChecker {
  readonly #client: Client;
  #known = new Map<string, Known>();

  constructor(client: Client) {
    this.#client = client;
  }

  async check(
    writes: readonly Write[],
    retries: Retries,
    installation: Installation,
  ): Promise<Map<string, WriteFindings>> {
    const doubtful = writes.filter((write) => write.live && (hasImmutableFields(write.ref) || adoptsValues(write)));
    const checked = await mapLimited(doubtful, 4, async (write): Promise<[string, Known]> => {
      const retry = retries.get(identityOf(write.ref));
      // A write that has failed since may have found something that this check did not.
      const [key, state] = [findingsKey(write), `${stateOf(write)} ${retry?.retryAt}`];
      const known = this.#known.get(key);
      return [
        key,
        known?.state === state ? known : { state, findings: await this.#ask(write, retry !== undefined, installation) },
      ];
    });
    this.#known = new Map(checked);
    return new Map(checked.map(([key, { findings }]) => [key, findings]));
  }

  forget(): void {
    this.#known.clear();
  }

  /** For whoever has read and parsed both versions of a CRD anyway, which is most of the cost. */
  async checkCrd(write: Write, live: KubeObject, next: KubeObject): Promise<void> {
    const findings = { crd: await checkVersions(this.#client, write, live, next) };
    this.#known.set(findingsKey(write), { state: `${stateOf(write)} undefined`, findings });
  }

  async #ask(write: Write, hasFailed: boolean, installation: Installation): Promise<WriteFindings> {
    const live = await unless([403], this.#client.get(write.ref));
    if (!live) return {};
    const next = contentOf(write.desired);
    if (isKind(live, CRD)) return { crd: await checkVersions(this.#client, write, live, next) };
    const risk = overwriteRisk(write, live, installation);
    if (risk) return { overwriteRisk: risk };
    // These keys only seem to go: a step before the write hands them to their own manager.
    if (inheritedKeys(write.desired, live).length > 0) return {};
    // A dry run shows neither what the server ignores, nor what goes once the fields of others are taken.
    const taken = fieldsToTake(write, live).flatMap(({ fields }) => leavesOf(fields));
    const owned = write.claim ? asBackedUp(live, { ...write.claim, takesRest: false }) : live;
    const unseen = unique([...ignoredChanges(owned, next), ...changedByRemoving(owned, next, taken)]);
    if (unseen.length > 0) return { immutableFields: unseen };
    return hasFailed || changedImmutableFields(live, next).length > 0 ? this.#tryWriting(write, live, next) : {};
  }

  /** Any other refusal is left for the write itself to meet and report. */
  async #tryWriting(write: Write, live: KubeObject, next: KubeObject): Promise<WriteFindings> {
    const options = { dryRun: true, metadataOnly: true, attempts: 2 };
    const refusal = await orRefusal(this.#client.apply(write.ref, bodyOf(write.desired), options));
    const causes = hasCode(refusal, 422) ? stillRefused(write, refusal.refusedFields) : [];
    const immutableFields = refusedImmutableFields(live, next, causes);
    if (immutableFields.length === 0) return {};
    if (areImmutable(live, next, causes)) return { immutableFields };
    // The other causes are faults of the manifest, or else lie in what the old object would have kept.
    const fault = await orRefusal(successorFault(this.#client, write, live));
    return fault?.code === 422 ? {} : { immutableFields };
  }
}
