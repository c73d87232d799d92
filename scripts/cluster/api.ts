import type { IncomingMessage } from 'node:http';
import { Agent, request } from 'node:https';
import { text as readText } from 'node:stream/consumers';
import { parseJson, stringifyJson, type Json } from '../../core/json/json.ts';
import { fields, text } from '../../core/json/view.ts';

/** How to reach an API server. `ca` is in PEM. */
export type Access = { readonly server: string; readonly ca: string; readonly token: string };
export type Reply = { readonly status: number; readonly body: Json };
export type Headers = Readonly<Record<string, string>>;

const statusView = fields({ message: text });

export class ApiError extends Error {
  readonly status: number;

  constructor(action: string, { status, body }: Reply) {
    super(`${action}: ${status} ${statusView(body).message ?? stringifyJson(body)}`);
    this.status = status;
  }
}

/** Shares nothing with the controller's client, so that a fault there cannot hide itself from the tests. */
export class Api {
  readonly #access: Access;
  readonly #userAgent: string;
  readonly #agent: Agent;

  /** The API server takes the name of the field manager from the user agent. */
  constructor(access: Access, userAgent: string) {
    this.#access = access;
    this.#userAgent = userAgent;
    this.#agent = new Agent({ keepAlive: true, timeout: 30_000, ca: access.ca });
  }

  /** A string body is sent as it is. A PATCH is a merge patch unless the headers say otherwise. */
  open(method: string, path: string, body?: Json, headers?: Headers, signal?: AbortSignal): Promise<IncomingMessage> {
    const payload = body === undefined || typeof body === 'string' ? body : stringifyJson(body);
    const allHeaders = {
      authorization: `Bearer ${this.#access.token}`,
      'user-agent': this.#userAgent,
      'content-type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json',
      'content-length': Buffer.byteLength(payload ?? ''),
      ...headers,
    };
    return new Promise((resolve, reject) => {
      request(this.#access.server + path, { method, agent: this.#agent, headers: allHeaders, signal }, resolve)
        .on('error', reject)
        .end(payload);
    });
  }

  /** Resolves whatever the status. */
  async request(method: string, path: string, body?: Json, headers?: Headers): Promise<Reply> {
    const response = await this.open(method, path, body, headers);
    const content = await readText(response);
    const isJson = response.headers['content-type']?.includes('json');
    return { status: response.statusCode ?? 0, body: isJson ? parseJson(content) : content };
  }

  /** Rejects with an ApiError unless the request succeeds. */
  async send(method: string, path: string, body?: Json, headers?: Headers): Promise<Json> {
    const reply = await this.request(method, path, body, headers);
    if (reply.status >= 300) throw new ApiError(`${method} ${path}`, reply);
    return reply.body;
  }

  async get(path: string): Promise<Json | undefined> {
    try {
      return await this.send('GET', path);
    } catch (error) {
      if (error instanceof ApiError && error.status === 404) return undefined;
      throw error;
    }
  }

  /** Ends every connection. Later requests open new ones. */
  disconnect(): void {
    this.#agent.destroy();
  }
}

export function kubeconfigOf({ server, ca, token }: Access, namespace = 'default'): string {
  const name = 'local';
  return JSON.stringify({
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name, cluster: { server, 'certificate-authority-data': btoa(ca) } }],
    users: [{ name, user: { token } }],
    contexts: [{ name, context: { cluster: name, user: name, namespace } }],
    'current-context': name,
  });
}
