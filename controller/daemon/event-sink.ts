import { shortHash } from '../../core/hash.ts';
import { EVENT } from '../../core/kube/kinds.ts';
import type { Client } from '../kube/client.ts';
import { unless } from '../kube/errors.ts';
import { installationRef, type Installation } from '../model/installation.ts';

type Event = { readonly type: 'Normal' | 'Warning'; readonly reason: string; readonly message: string };

/** `name` is that of the Event that counts them, once there is one. */
type Series = { count: number; name: Promise<string | undefined> };

const WRITES_PER_MINUTE = 60;
const MOST_SERIES = 500;
const ONCE = { attempts: 1, metadataOnly: true };

/** Kubernetes keeps the Events of a cluster-scoped object in the default namespace. */
const EVENTS = { ...EVENT, namespace: 'default' };

/** Writes Events in the background. One that repeats raises the count of the first. */
export class EventSink {
  readonly #client: Client;
  readonly #onError: (error: unknown) => void;
  readonly #series = new Map<string, Series>();
  #budget = { minute: 0, left: 0 };

  constructor(client: Client, onError: (error: unknown) => void) {
    this.#client = client;
    this.#onError = onError;
  }

  record(installation: Installation, event: Event): void {
    const key = shortHash(JSON.stringify([installation.uid, event]));
    const series = this.#series.get(key) ?? { count: 0, name: Promise.resolve(undefined) };
    if (this.#series.size >= MOST_SERIES) this.#series.clear();
    this.#series.set(key, series);
    const count = ++series.count;
    const minute = Math.floor(Date.now() / 60_000);
    if (minute !== this.#budget.minute) this.#budget = { minute, left: WRITES_PER_MINUTE };
    if (this.#budget.left-- <= 0) return;
    series.name = series.name.then((name) =>
      this.#write(installation, event, count, name).catch((error: unknown) => (this.#onError(error), name)),
    );
  }

  /** The server forgets an Event after an hour, and an older install/ does not let us patch one. */
  async #write({ name, uid }: Installation, event: Event, count: number, known: string | undefined): Promise<string> {
    const latest = { count, lastTimestamp: new Date().toISOString() };
    const counted = known && (await unless([403, 404], this.#client.patch({ ...EVENTS, name: known }, latest, ONCE)));
    if (counted) return known;
    const body = {
      ...event,
      ...latest,
      metadata: { generateName: `${name}-` },
      involvedObject: { ...installationRef(name), uid },
      source: { component: 'bindata' },
      message: event.message.slice(0, 1024),
      firstTimestamp: latest.lastTimestamp,
    };
    return (await this.#client.create(EVENTS, body, ONCE)).metadata.name;
  }
}
