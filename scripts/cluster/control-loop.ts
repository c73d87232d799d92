import { setMaxListeners } from 'node:events';
import { createInterface } from 'node:readline';
import { parseJson } from '../../core/json/json.ts';
import { fields, mapping, mappings, text } from '../../core/json/view.ts';
import { mapLimited } from '../../core/lists.ts';
import { qualifiedName, type KubeObject } from '../../core/kube/object.ts';
import { messageOf } from '../../core/problems.ts';
import { pollUntil, sleep } from '../../io/retry.ts';
import { ApiError, type Api, type Headers } from './api.ts';

/** The objects of one kind as last seen, by `namespace/name` or `name`. */
export type Cache = ReadonlyMap<string, KubeObject>;
export type Task = () => Promise<unknown>;

const RETRY_MS = 250;

const listView = fields({ metadata: fields({ resourceVersion: text }), items: mappings });
const watchEventView = fields({ type: text, object: mapping });

/** Timestamps in the API have whole seconds. */
export function now(time = Date.now()): string {
  return new Date(time).toISOString().replace(/\.\d+/, '');
}

/** Caches some kinds through watches, and runs the tasks that `decide` gives after every change. */
export class ControlLoop {
  readonly #api: Api;
  readonly #stopped = new AbortController();
  readonly #reported = new Set<string>();
  #decide: (() => Task[]) | undefined;
  #isDue = false;
  #isRunning = false;

  constructor(api: Api) {
    this.#api = api;
    setMaxListeners(0, this.#stopped.signal);
  }

  /** Resolves once the cache is filled. */
  async watch(path: string, { metadataOnly = false } = {}): Promise<Cache> {
    const objects = new Map<string, KubeObject>();
    const accept = (kind: string): Headers =>
      metadataOnly ? { accept: `application/json;as=${kind};g=meta.k8s.io;v=v1` } : {};
    const list = async (): Promise<string | undefined> => {
      const body = await this.#api.send('GET', path, undefined, accept('PartialObjectMetadataList'));
      const { metadata, items } = listView(body);
      objects.clear();
      for (const item of items as KubeObject[]) objects.set(qualifiedName(item.metadata), item);
      this.wake();
      return metadata.resourceVersion;
    };
    const watch = async (version: string | undefined): Promise<void> => {
      const url = `${path}?watch=1&resourceVersion=${version}`;
      const input = await this.#api.open('GET', url, undefined, accept('PartialObjectMetadata'), this.#stopped.signal);
      for await (const line of createInterface({ input })) {
        const event = watchEventView(parseJson(line));
        if (event.type === undefined || event.type === 'ERROR') return void input.destroy();
        const object = event.object as KubeObject;
        if (event.type === 'DELETED') objects.delete(qualifiedName(object.metadata));
        else objects.set(qualifiedName(object.metadata), object);
        this.wake();
      }
    };
    void this.#keepWatching(watch(await list()), async () => watch(await list()));
    return objects;
  }

  start(decide: () => Task[]): void {
    this.#decide = decide;
    this.wake();
  }

  wake(): void {
    this.#isDue = true;
    if (!this.#isRunning) void this.#run();
  }

  stop(): void {
    this.#stopped.abort();
    this.#api.disconnect();
  }

  async #keepWatching(first: Promise<void>, again: () => Promise<void>): Promise<void> {
    const started = first.catch(() => {});
    // A watch gives no answer, so only the signal ends this.
    const watchOnce = (attempt: number): Promise<void> => (attempt === 1 ? started : again().catch(() => {}));
    await pollUntil(watchOnce, { firstMs: RETRY_MS, mostMs: RETRY_MS, signal: this.#stopped.signal }).catch(() => {});
  }

  async #run(): Promise<void> {
    this.#isRunning = true;
    while (this.#isDue && !this.#stopped.signal.aborted) {
      // Lets a burst of events, and those of our own last writes, arrive first.
      await sleep(10);
      this.#isDue = false;
      await mapLimited(this.#decide?.() ?? [], 4, (task) => this.#attempt(task));
    }
    this.#isRunning = false;
  }

  async #attempt(task: Task): Promise<void> {
    if (this.#stopped.signal.aborted) return;
    try {
      await task();
    } catch (error) {
      setTimeout(() => this.wake(), RETRY_MS).unref();
      // Other failures come from a stale cache, a namespace being deleted or a server that is restarting.
      const isOurFault = error instanceof ApiError ? [400, 422].includes(error.status) : !isSystemError(error);
      if (!isOurFault || this.#reported.has(messageOf(error))) return;
      this.#reported.add(messageOf(error));
      console.error(`A stand-in of the local cluster failed: ${messageOf(error)}`);
    }
  }
}

function isSystemError(error: unknown): boolean {
  return error instanceof Error && 'code' in error && /^E(CONN|PIPE)/.test(String(error.code));
}
