import { fields, listOf, text } from '../core/json/view.ts';
import { FetchFailure, NotFound } from '../io/failure.ts';
import { basicAuthorization } from '../io/authorization.ts';
import { ConnectionFailure, describeStatus, nextUrl, send } from '../io/http.ts';
import type { HttpRequest, HttpResponse } from '../io/http.ts';
import { MIB } from '../io/limits.ts';
import { isLoopback } from '../io/proxy.ts';
import { quotable } from '../io/redact.ts';
import { settingsFor, type FetchContext } from '../io/context.ts';
import { parseChallenges, type Challenge } from './challenge.ts';
import { findLogin, type Credentials, type Login } from './credentials.ts';
import { jsonIn } from './manifest.ts';
import { DOCKER_HUB, type Repository } from '../core/kube/image.ts';

type RequestOptions = Pick<HttpRequest, 'accept' | 'maxBytes'>;

const tokenView = fields({ token: text, access_token: text });
const errorsView = fields({ errors: listOf(fields({ message: text })) });

/** Requests to one repository on one host, logging in when the host asks for it. */
export class Session {
  readonly #target: Repository;
  readonly #context: FetchContext;
  #base: URL;
  #login: Login | undefined;
  #authorization: string | undefined;

  constructor(target: Repository, context: FetchContext) {
    const scheme = settingsFor(target.registry, context).plainHttp ? 'http' : 'https';
    const host = target.registry === DOCKER_HUB ? 'registry-1.docker.io' : target.registry;
    this.#target = target;
    this.#context = context;
    this.#base = new URL(`${scheme}://${host}/v2/${target.repository}/`);
  }

  /** `path` is relative to the repository. Anything but 200 is a failure. */
  async get(path: string, options: RequestOptions): Promise<HttpResponse> {
    let response = await this.#send(path, options);
    // A challenge from where a redirect led is not the registry's, and gets no credentials.
    if (response.status === 401 && response.url.origin === this.#base.origin) {
      this.#authorization = await this.#answer(parseChallenges(response.header('www-authenticate') ?? ''));
      if (this.#authorization !== undefined) response = await this.#send(path, options);
    }
    if (response.status !== 200) throw this.#failure(response);
    return response;
  }

  async #send(path: string, options: RequestOptions): Promise<HttpResponse> {
    const url = nextUrl(path, this.#base, this.#context);
    const authorization = url.origin === this.#base.origin ? this.#authorization : undefined;
    try {
      return await send({ ...options, url, authorization }, this.#context);
    } catch (error) {
      // A certificate that fails is never a reason to give up TLS.
      const hasNoTls = error instanceof ConnectionFailure && error.hasNoTls;
      if (!hasNoTls || this.#base.protocol === 'http:' || !isLoopback(this.#base) || this.#login) throw error;
      this.#base = new URL(`http://${this.#target.registry}${this.#base.pathname}`);
      return this.#send(path, options);
    }
  }

  async #answer(challenges: readonly Challenge[]): Promise<string | undefined> {
    this.#login ??= await findLogin(this.#target);
    const credentials = this.#login.credentials ?? {};
    if (credentials.registryToken) return `Bearer ${credentials.registryToken}`;
    const bearer = challenges.find(({ scheme, parameters }) => scheme === 'bearer' && parameters.has('realm'));
    return bearer ? `Bearer ${await this.#token(bearer, credentials)}` : basicFrom(credentials);
  }

  async #token({ parameters }: Challenge, credentials: Credentials): Promise<string> {
    const url = nextUrl(parameters.get('realm') ?? '', this.#base, this.#context);
    const service = parameters.get('service');
    const wanted = { ...(service ? { service } : {}), scope: `repository:${this.#target.repository}:pull` };
    const response = await send({ ...tokenRequest(url, wanted, credentials), maxBytes: MIB }, this.#context);
    if (response.status !== 200) throw this.#failure(response);
    const answer = tokenView(jsonIn(response.body));
    const token = answer.token || answer.access_token;
    if (!token) throw new FetchFailure(`${url.host} sent no token`, "Check the registry's token service.");
    return token;
  }

  #failure(response: HttpResponse): FetchFailure {
    const { password, identityToken, registryToken } = this.#login?.credentials ?? {};
    const sent = [this.#authorization, basicFrom(this.#login?.credentials ?? {})].map(
      (header) => header?.split(' ')[1],
    );
    const secrets = [password, identityToken, registryToken, ...sent].flatMap((secret) => secret ?? []);
    const detail = quotable(errorsView(jsonIn(response.body)).errors[0]?.message ?? '', secrets);
    const cause = `${describeStatus(response)}${detail && `: ${detail}`}`;
    if (response.status === 404) return new NotFound(cause, 'Check the repository, and the tag or digest.');
    if (response.status !== 401 && response.status !== 403) return new FetchFailure(cause, 'Try again later.');
    const remedy = `Check the repository's name, and log in with "docker login ${this.#target.registry}" or "podman login".`;
    return new FetchFailure(this.#login ? `${cause} (${this.#login.account})` : cause, remedy);
  }
}

function basicFrom({ username = '', password }: Credentials): string | undefined {
  return password ? basicAuthorization(username, password) : undefined;
}

function tokenRequest(realm: URL, wanted: Record<string, string>, credentials: Credentials): HttpRequest {
  if (credentials.identityToken) {
    const grant = { grant_type: 'refresh_token', refresh_token: credentials.identityToken, client_id: 'bindata' };
    const headers = { 'content-type': 'application/x-www-form-urlencoded' };
    return { url: realm, method: 'POST', headers, body: new URLSearchParams({ ...wanted, ...grant }).toString() };
  }
  const url = new URL(realm);
  for (const [name, value] of Object.entries(wanted)) url.searchParams.set(name, value);
  return { url, authorization: basicFrom(credentials) };
}
