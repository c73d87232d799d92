import { setMaxListeners } from 'node:events';
import { parseJson, stringifyJson, type Json, type JsonObject } from '../../core/json/json.ts';
import { fields, mapping, mappings, number, text, withDefault } from '../../core/json/view.ts';
import { conventionalResource, type Kind } from '../../core/kube/kinds.ts';
import { FIELD_MANAGER } from '../../core/names.ts';
import { refOf, type KubeObject, type ObjectRef } from '../../core/kube/object.ts';
import { Discovery } from './discovery.ts';
import { ApiError, hasCode, unless } from './errors.ts';
import { loadConnection, type ClusterChoice } from './kubeconfig.ts';
import { textOf, TooLargeError, Transport, type Place, type Request } from './transport.ts';
import type { ServerWarning } from './warnings.ts';

/** Some objects of one kind. Without a namespace, those of all namespaces. */
export type Scope = Kind & {
  readonly namespace?: string;
  readonly name?: string;
  readonly labelSelector?: string;
  readonly fieldSelector?: string;
  readonly metadataOnly?: boolean;
  /** Lets a list that outlasts the server's history go on with the rest as it is by then. */
  readonly isInconsistent?: boolean;
};

/** Where a list goes on. */
export type Position = { readonly limit: number; readonly continue?: string };

/** `next` is undefined on the last page. */
export type Page = { readonly items: KubeObject[]; readonly resourceVersion: string; readonly next?: Position };
export type WatchEvent = { readonly type: string; readonly object: KubeObject };
export type CallOptions = Pick<Request, 'attempts' | 'timeoutMs'> & {
  readonly metadataOnly?: boolean;
  readonly subresource?: 'status';
  readonly dryRun?: boolean;
  /** The field manager of an apply, where it is not our usual one. */
  readonly manager?: string;
};

type OnWarning = (warning: ServerWarning) => void;
type Guard = <T>(work: () => Promise<T>) => Promise<T>;

export type ConnectOptions = ClusterChoice & { readonly requestTimeout?: number };

const PAGE_SIZE = 500;
const PAGE_BYTES = 4 * 2 ** 20;
const WATCH_SECONDS = 300;
const asMetadata = (type: string): string => `application/json;as=${type};g=meta.k8s.io;v=v1,application/json`;

const listView = fields({
  metadata: fields({ continue: text, resourceVersion: withDefault(text, '') }),
  items: mappings,
});
const eventView = fields({ type: withDefault(text, ''), object: withDefault(mapping, {}) });

/** `beforeWrite` may abort the signal, and the write is then not sent. */
type Hooks = { readonly onWarning?: OnWarning; readonly beforeWrite?: () => void; readonly guard?: Guard };

export function connect(options: ConnectOptions): Client {
  const transport = new Transport(loadConnection(options), options.requestTimeout ?? 70_000);
  return new Client(transport, new Discovery(transport), new AbortController().signal);
}

/** The verbs of the API, on unstructured objects. */
export class Client {
  readonly #transport: Transport;
  readonly #hooks: Hooks;
  readonly discovery: Discovery;
  readonly signal: AbortSignal;

  constructor(transport: Transport, discovery: Discovery, signal: AbortSignal, hooks: Hooks = {}) {
    this.#transport = transport;
    this.#hooks = hooks;
    this.discovery = discovery;
    this.signal = signal;
    setMaxListeners(0, signal);
  }

  /** A client on the same connections that sends nothing once the signal has aborted. */
  until(signal: AbortSignal, beforeWrite = this.#hooks.beforeWrite): Client {
    return new Client(this.#transport, this.discovery, signal, { ...this.#hooks, beforeWrite });
  }

  /** A client on the same connections that passes on the warnings that its writes get. */
  withWarnings(onWarning: OnWarning): Client {
    return new Client(this.#transport, this.discovery, this.signal, { ...this.#hooks, onWarning });
  }

  /** A client on the same connections whose `guarded` work runs inside `guard`. */
  withGuard(guard: Guard): Client {
    return new Client(this.#transport, this.discovery, this.signal, { ...this.#hooks, guard });
  }

  /** Runs work in the middle of which the end of the process could lose data. */
  guarded<T>(work: () => Promise<T>): Promise<T> {
    return this.#hooks.guard?.(work) ?? work();
  }

  get place(): Place {
    return this.#transport.place;
  }

  get description(): string {
    return this.#transport.description;
  }

  discover(): Promise<void> {
    return this.discovery.refresh(this.signal);
  }

  async getPath(path: string): Promise<Json> {
    return parseJson((await this.#transport.send({ method: 'GET', path, signal: this.signal })).text);
  }

  /** The time by the server's clock, to the second. */
  async serverTime(): Promise<number> {
    const { headers } = await this.#transport.send({ method: 'GET', path: '/version', signal: this.signal });
    return Date.parse(headers.date ?? '') || Date.now();
  }

  get(ref: ObjectRef, options: CallOptions = {}): Promise<KubeObject | undefined> {
    return unless([404], this.#call(ref, options, { method: 'GET' }));
  }

  /** The server counts a page in objects and memory is counted in bytes, so a page that is too large is asked for again. */
  async page(scope: Scope, position: Position): Promise<Page> {
    const { limit } = position;
    try {
      const answer = await this.#transport.send({
        method: 'GET',
        path: this.#collection(scope),
        query: { ...selectorsOf(scope), limit: String(limit), continue: position.continue },
        headers: scope.metadataOnly ? { accept: asMetadata('PartialObjectMetadataList') } : undefined,
        maxBytes: limit > 1 ? 3 * PAGE_BYTES : undefined,
        signal: this.signal,
      });
      const { metadata, items } = listView(parseJson(answer.text));
      const fitting = Math.min(PAGE_SIZE, Math.ceil((limit * PAGE_BYTES) / answer.text.length));
      const next = metadata.continue ? { limit: fitting, continue: metadata.continue } : undefined;
      return { items: items.map((item) => typed(item, scope)), resourceVersion: metadata.resourceVersion, next };
    } catch (error) {
      if (error instanceof TooLargeError) return this.page(scope, { ...position, limit: Math.ceil(limit / 8) });
      const goesOn = scope.isInconsistent && position.continue !== undefined && hasCode(error, 410);
      if (goesOn) return this.page(scope, { limit, continue: error.continue });
      throw error;
    }
  }

  async *pages(scope: Scope, limit = PAGE_SIZE): AsyncGenerator<Page> {
    for (let position: Position | undefined = { limit }; position;) {
      const page: Page = await this.page(scope, position);
      position = page.next;
      yield page;
    }
  }

  /** `slim` drops what is not needed before the next page is read. */
  async list(scope: Scope, slim = (object: KubeObject): KubeObject => object): Promise<KubeObject[]> {
    const items: KubeObject[] = [];
    for await (const page of this.pages(scope)) items.push(...page.items.map(slim));
    return items;
  }

  /** Ends when the server closes the watch. `onOpen` is called once the server has accepted it. */
  async *watch(scope: Scope, resourceVersion: string, onOpen: () => void): AsyncGenerator<WatchEvent> {
    const seconds = Math.round(WATCH_SECONDS * (1 + Math.random()));
    const timing = { allowWatchBookmarks: 'true', timeoutSeconds: String(seconds) };
    try {
      const incoming = await this.#transport.open({
        method: 'GET',
        path: this.#collection(scope),
        query: { ...selectorsOf(scope), ...timing, watch: 'true', resourceVersion },
        headers: scope.metadataOnly ? { accept: asMetadata('PartialObjectMetadata') } : undefined,
        signal: this.signal,
      });
      if (incoming.statusCode !== 200) throw new ApiError(incoming.statusCode ?? 0, await textOf(incoming));
      incoming.setTimeout((seconds + 30) * 1000);
      onOpen();
      let rest = '';
      for await (const chunk of incoming.setEncoding('utf8')) {
        const lines = (rest + (chunk as string)).split('\n');
        rest = lines.pop() ?? '';
        for (const line of lines) yield eventOf(line, scope);
      }
    } catch (error) {
      throw this.#transport.explain(error);
    }
  }

  /** Server-side apply, forced. The body is JSON, or a payload's YAML file as it is. */
  apply(ref: ObjectRef, body: JsonObject | Uint8Array, options: CallOptions = {}): Promise<KubeObject> {
    return this.#call(ref, options, {
      method: 'PATCH',
      query: { fieldManager: options.manager ?? FIELD_MANAGER, force: 'true' },
      headers: { 'content-type': 'application/apply-patch+yaml' },
      body: body instanceof Uint8Array ? body : stringifyJson(body),
    });
  }

  /** A JSON merge patch. With `metadata.resourceVersion` in it, the server answers 409 if the object has changed. */
  patch(ref: ObjectRef, patch: JsonObject, options: CallOptions = {}): Promise<KubeObject> {
    return this.#call(ref, options, {
      method: 'PATCH',
      query: { fieldManager: options.manager ?? FIELD_MANAGER },
      headers: { 'content-type': 'application/merge-patch+json' },
      body: stringifyJson(patch),
    });
  }

  /**
   * Answers 409 if the object has changed. An apply would turn an emptied map into null, which the server refuses, and
   * an update without the whole object would take its annotations away from their managers.
   */
  replaceStatus(ref: ObjectRef, resourceVersion: string | undefined, status: JsonObject): Promise<KubeObject> {
    return this.#call(
      ref,
      { subresource: 'status' },
      {
        method: 'PATCH',
        query: { fieldManager: FIELD_MANAGER },
        headers: { 'content-type': 'application/json-patch+json' },
        body: stringifyJson([
          { op: 'replace', path: '/metadata/resourceVersion', value: resourceVersion },
          { op: 'add', path: '/status', value: status },
        ]),
      },
    );
  }

  /** Creates the object, or replaces it if it has a resourceVersion. Either way 409 means that someone was faster. */
  put(object: KubeObject, options: CallOptions = {}): Promise<KubeObject> {
    const headers = { 'content-type': 'application/json' };
    return this.#call(refOf(object), options, {
      method: 'PUT',
      query: { fieldManager: FIELD_MANAGER },
      headers,
      body: stringifyJson(object),
    });
  }

  create(kind: Kind & { namespace?: string }, body: JsonObject, options: CallOptions = {}): Promise<KubeObject> {
    return this.#call({ ...kind, name: '' }, options, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: stringifyJson({ apiVersion: kind.apiVersion, kind: kind.kind, ...body }),
    });
  }

  /** With a uid, only that very object is deleted. Gives false if another has its name. Being gone is no error. */
  async delete(
    ref: ObjectRef,
    uid?: string,
    resourceVersion?: string,
    propagationPolicy: 'Background' | 'Orphan' = 'Background',
  ): Promise<boolean> {
    const body = stringifyJson({ propagationPolicy, preconditions: { uid, resourceVersion } });
    const headers = { 'content-type': 'application/json' };
    try {
      await unless([404], this.#call(ref, {}, { method: 'DELETE', headers, body }));
      return true;
    } catch (error) {
      // Any other conflict leaves the object there, and ours.
      if (hasCode(error, 409) && error.message.includes('UID')) return false;
      throw error;
    }
  }

  async #call(ref: ObjectRef, options: CallOptions, request: Omit<Request, 'path'>): Promise<KubeObject> {
    const { metadataOnly, subresource, dryRun, ...limits } = options;
    if (request.method !== 'GET') this.#hooks.beforeWrite?.();
    const response = await this.#transport.send({
      ...request,
      ...limits,
      path: [this.#collection(ref), encodeURIComponent(ref.name), subresource].filter(Boolean).join('/'),
      query: { ...request.query, dryRun: dryRun ? 'All' : undefined },
      headers: { ...request.headers, ...(metadataOnly ? { accept: asMetadata('PartialObjectMetadata') } : {}) },
      signal: this.signal,
      onWarning: (said) =>
        request.method !== 'GET' && this.#hooks.onWarning?.({ ref, text: said, isDryRun: dryRun === true }),
    });
    return typed(parseJson(response.text), ref);
  }

  #collection(scope: Kind & { readonly namespace?: string }): string {
    const resource = this.discovery.find(scope);
    const root = `/${scope.apiVersion.includes('/') ? 'apis' : 'api'}/${scope.apiVersion}`;
    const isNamespaced = scope.namespace !== undefined && resource?.namespaced !== false;
    const namespace = isNamespaced ? `/namespaces/${encodeURIComponent(scope.namespace)}` : '';
    return `${root}${namespace}/${resource?.plural ?? conventionalResource(scope)}`;
  }
}

function selectorsOf({ name, labelSelector, fieldSelector }: Scope): Record<string, string | undefined> {
  return { labelSelector, fieldSelector: name ? `metadata.name=${name.replace(/[\\,=]/g, '\\$&')}` : fieldSelector };
}

/** List items have no kind, and metadata comes as a kind of its own. */
function typed(value: Json | undefined, { apiVersion, kind }: Kind): KubeObject {
  const object = mapping(value) ?? {};
  const metadata = mapping(object['metadata']) ?? {};
  return { ...object, apiVersion, kind, metadata: { ...metadata, name: text(metadata['name']) ?? '' } };
}

function eventOf(line: string, kind: Kind): WatchEvent {
  const { type, object } = eventView(parseJson(line));
  if (type === 'ERROR') throw new ApiError(number(object['code']) ?? 0, stringifyJson(object));
  return { type, object: typed(object, kind) };
}
