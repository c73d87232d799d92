import { metadataOf } from '../../core/kube/metadata.ts';
import type { KubeObject } from '../../core/kube/object.ts';
import { childOf, sleep, withRetry } from '../../io/retry.ts';
import type { Client, Scope } from '../kube/client.ts';
import { ApiError, hasCode } from '../kube/errors.ts';

/** The API server gives a request a minute. */
const LONGEST_REQUEST_MS = 70_000;

/** The server answers 429 while it fills its cache. */
const OPENING = { attempts: 6, firstMs: 200, mostMs: 2000, mayPass: (error: Error): boolean => hasCode(error, 429) };

type OnWrite = (resource: KubeObject) => void;

/**
 * Follows a CRD's resources across a change of the CRD. The API server goes on serving a watch by the definition that
 * it was opened under, and closes it once the last request under that definition has ended.
 */
export class CrdWatch {
  readonly #lifetime: AbortController;
  readonly #client: Client;
  readonly #ends: Promise<void>[] = [];
  #isChanging = false;
  /** Why a write may have been missed. */
  failure: Error | undefined;

  constructor(client: Client) {
    this.#lifetime = childOf(client.signal);
    this.#client = client.until(this.#lifetime.signal);
  }

  /** `onWrite` gets each resource that is written from now on. */
  async add(scope: Scope, onWrite?: OnWrite): Promise<void> {
    const open = async (): Promise<void> => {
      const { resourceVersion } = await this.#client.page({ ...scope, metadataOnly: true }, { limit: 1 });
      let following = Promise.resolve();
      await new Promise<void>((onOpen, onRefusal) => {
        following = this.#follow(scope, resourceVersion, onOpen, onWrite);
        following.catch(onRefusal);
      });
      this.#ends.push(following.catch((error: Error) => void (this.failure ??= error)));
    };
    try {
      await withRetry(open, OPENING);
    } catch (error) {
      if (this.#lifetime.signal.aborted) return;
      if (!(error instanceof ApiError)) throw error;
      // The install/ of a payload from an earlier release does not let the controller watch them.
      if (error.code !== 403) this.failure = error;
    }
  }

  /**
   * Makes the change, and waits until no request can be under way that began before it, or until `close`. A write that
   * leaves the CRD at its generation ends no watch.
   */
  async across(before: KubeObject, change: () => Promise<KubeObject>): Promise<KubeObject> {
    this.#isChanging = true;
    const after = await change();
    if (metadataOf(after).generation === metadataOf(before).generation) return after;
    await Promise.race([Promise.all(this.#ends), sleep(LONGEST_REQUEST_MS, this.#lifetime.signal)]);
    return after;
  }

  close(): void {
    this.#lifetime.abort();
  }

  async #follow(scope: Scope, from: string, onOpen: () => void, onWrite?: OnWrite): Promise<void> {
    let version = from;
    do {
      for await (const { type, object } of this.#client.watch(scope, version, onOpen)) {
        version = metadataOf(object).resourceVersion ?? version;
        if (type === 'ADDED' || type === 'MODIFIED') onWrite?.(object);
      }
    } while (!this.#isChanging);
  }
}
