import type { StoredRevision } from '../../core/generated/inventory.ts';
import { metadataOf } from '../../core/kube/metadata.ts';
import type { Payload } from '../../core/payload/payload.ts';
import { offeredPayload } from '../compare/target.ts';
import type { Client } from '../kube/client.ts';
import { unless } from '../kube/errors.ts';
import type { Findings } from '../model/findings.ts';
import { revisionRefs, storedRevision } from '../model/records.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { countParts, isPresent, isUntouched, loadRevision } from '../state/revisions.ts';

/** Finds the stored copies that are missing or damaged. It reads one only when someone else has written it. */
export class RevisionChecker {
  readonly #client: Client;
  /** By digest, the resourceVersions of the parts as they were found to be right. */
  readonly #verified = new Map<string, string>();

  constructor(client: Client) {
    this.#client = client;
  }

  /** The next update or rollback will need a copy, and only now may the original be at hand. */
  async check(
    snapshot: Snapshot,
    beginning: Payload | undefined,
  ): Promise<Pick<Findings, 'unstored' | 'lostVersions'>> {
    const { inventory, bundledPayload, revisions } = snapshot;
    const atHand = new Map([...revisions, [bundledPayload.index.digest, bundledPayload]]);
    const [damaged, lostVersions]: [Payload[], string[]] = [[], []];
    for (const revision of inventory.revisions.filter(({ complete }) => complete)) {
      const payload = atHand.get(revision.digest);
      if (await this.#isIntact(revision, payload !== undefined, snapshot)) continue;
      if (payload) damaged.push(payload);
      else lostVersions.push(revision.version);
    }
    const needed = beginning ?? (inventory.target === bundledPayload.index.digest ? bundledPayload : undefined);
    const offered = needed ? undefined : offeredPayload(snapshot);
    const payload = [needed, offered].find((it) => it && !storedRevision(inventory, it.index.digest)) ?? damaged[0];
    const isOffered = payload === offered;
    return { lostVersions, unstored: payload && { payload, parts: await countParts(payload), isOffered } };
  }

  /** The content of a copy that could not be written again is not worth reading. */
  async #isIntact(revision: StoredRevision, checksContent: boolean, snapshot: Snapshot): Promise<boolean> {
    const { bundledPayload, revisionParts = [] } = snapshot;
    const home = bundledPayload.index;
    const parts = revisionRefs(home, revision).map(({ name }) => revisionParts.find((it) => it.metadata.name === name));
    if (parts.every((part) => (checksContent ? isUntouched(part, revision) : part))) return true;
    const state = `${checksContent} ${parts.map((part) => metadataOf(part).resourceVersion).join()}`;
    if (this.#verified.get(revision.digest) === state) return true;

    // The list may lag behind a write, and a part may not be ours to read yet.
    const isThere = await unless([403], isPresent(this.#client, home, revision));
    if (isThere === undefined) return true;
    const isIntact = isThere && (!checksContent || (await loadRevision(this.#client, home, revision)) !== undefined);
    // Where a part is not listed, the state would be the same once it is gone.
    if (isIntact && (parts.every(Boolean) || !snapshot.revisionParts)) this.#verified.set(revision.digest, state);
    return isIntact;
  }
}
