import { equal, withValue } from '../../core/json/json.ts';
import { metadataOf } from '../../core/kube/metadata.ts';
import type { KubeObject } from '../../core/kube/object.ts';
import { backoff, childOf, sleep } from '../../io/retry.ts';
import type { Client, Scope } from './client.ts';
import { hasCode } from './errors.ts';

export type InformerOptions = {
  /** Drops what nobody reads, before it is kept. */
  readonly slim: (object: KubeObject) => KubeObject;
  /** Given, the informer follows the cluster with a watch. No object means that anything may have changed. */
  readonly onChange?: (changed?: KubeObject) => void;
};

/** A watch that ends sooner than this is treated as a failure, so that it cannot become a hot loop. */
const SHORTEST_WATCH_MS = 1000;

const versionOf = (object: KubeObject | undefined): string => metadataOf(object).resourceVersion ?? '';
const withoutVersion = (object: KubeObject): KubeObject =>
  withValue(object, ['metadata', 'resourceVersion'], undefined);

/** Where versions are not numbers, as an aggregated API's may not be, the last to arrive wins. */
function isLater(a: string, b: string): boolean {
  return /^\d+$/.test(a) && /^\d+$/.test(b) && BigInt(a) > BigInt(b);
}

/** The objects of one scope, in memory. */
export class Informer {
  readonly #client: Client;
  readonly #scope: Scope;
  readonly #options: InformerOptions;
  readonly #lifetime: AbortController;
  #objects = new Map<string, KubeObject>();
  #version: string | undefined;
  #listing: Promise<void> | undefined;
  #isFollowing = false;
  #isCurrent = false;

  constructor(client: Client, scope: Scope, options: InformerOptions) {
    this.#lifetime = childOf(client.signal);
    this.#client = client.until(this.#lifetime.signal);
    this.#scope = scope;
    this.#options = options;
  }

  /** The objects by name as they are now, whatever the watch brings later. */
  copy(): ReadonlyMap<string, KubeObject> {
    return new Map(this.#objects);
  }

  all(): KubeObject[] {
    return [...this.#objects.values()];
  }

  /** Lists again if the watch is broken, so that what is read next is never silently stale. */
  async sync(): Promise<void> {
    if (this.#isCurrent) return;
    await (this.#listing ??= this.#list().finally(() => (this.#listing = undefined)));
    if (this.#isFollowing) return;
    this.#isCurrent = true;
    this.#isFollowing = this.#options.onChange !== undefined;
    if (this.#isFollowing) void this.#follow();
  }

  /** An informer without a watch counts as current until this is called. */
  expire(): void {
    if (!this.#isFollowing) this.#isCurrent = false;
  }

  /** Takes the answer to a write, which a watch may bring only later. */
  put(object: KubeObject): void {
    if (!isLater(this.#version ?? '', versionOf(object))) this.#keep(object);
  }

  stop(): void {
    this.#lifetime.abort();
  }

  #keep(object: KubeObject): void {
    const { name } = object.metadata;
    const known = this.#objects.get(name);
    if (isLater(versionOf(known), versionOf(object))) return;
    const slim = this.#options.slim(object);
    this.#objects.set(name, slim);
    if (!known || !equal(withoutVersion(known), withoutVersion(slim))) this.#options.onChange?.(slim);
  }

  async #list(): Promise<void> {
    const objects = new Map<string, KubeObject>();
    let version = '';
    for await (const page of this.#client.pages(this.#scope)) {
      version = page.resourceVersion;
      for (const object of page.items) objects.set(object.metadata.name, this.#options.slim(object));
    }
    if (isLater(this.#version ?? '', version) && this.#isCurrent) return;
    for (const [name, known] of this.#objects) if (isLater(versionOf(known), version)) objects.set(name, known);
    this.#objects = objects;
    this.#version = version;
  }

  async #follow(): Promise<void> {
    const { signal } = this.#lifetime;
    for (let failures = 0; !signal.aborted;) {
      const started = Date.now();
      try {
        await this.#watch();
      } catch (error) {
        if (hasCode(error, 410, 504)) this.#version = undefined;
      }
      this.#isCurrent = false;
      failures = Date.now() - started < SHORTEST_WATCH_MS ? failures + 1 : 0;
      if (failures === 0 || signal.aborted) continue;
      // Until the watch is back, only a list can tell what has changed, or that nothing can be known.
      this.#options.onChange?.();
      await sleep(backoff(failures, 100, 30_000), signal);
    }
  }

  async #watch(): Promise<void> {
    if (this.#version === undefined) {
      await this.#list();
      this.#options.onChange?.();
    }
    const onOpen = (): void => void (this.#isCurrent = true);
    for await (const { type, object } of this.#client.watch(this.#scope, this.#version ?? '', onOpen)) {
      const { name } = object.metadata;
      this.#version = versionOf(object);
      if (type === 'ADDED' || type === 'MODIFIED') this.#keep(object);
      if (type === 'DELETED' && !isLater(versionOf(this.#objects.get(name)), this.#version)) {
        this.#objects.delete(name);
        this.#options.onChange?.(this.#options.slim(object));
      }
    }
  }
}
