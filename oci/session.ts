import { fields, listOf, text } from '../core/json/view.ts';
import { memoized } from '../core/memoized.ts';
import { InputError } from '../core/problems.ts';
import { FetchFailure, NotFound } from '../io/failure.ts';
import { basicAuthorization } from '../io/authorization.ts';
import { ConnectionFailure, describeStatus, nextUrl, send } from '../io/http.ts';
import type { HttpRequest, HttpResponse } from '../io/http.ts';
import { MIB } from '../io/limits.ts';
import { isLoopback } from '../io/proxy.ts';
import { quotable } from '../io/redact.ts';
import { mayPassByStatus } from '../io/retry.ts';
import { settingsFor, type Network } from '../io/context.ts';
import { parseChallenges, type Challenge } from './challenge.ts';
import { findLogin, type Credentials, type Login } from './credentials.ts';
import { jsonIn } from './manifest.ts';
import { DOCKER_HUB, type Repository } from '../core/kube/image.ts';

type RequestOptions = Omit<HttpRequest, 'url' | 'authorization'>;
type Wanted = { readonly service: string | undefined; readonly scopes: readonly string[] };

const tokenView = fields({ token: text, access_token: text });
const errorsView = fields({ errors: listOf(fields({ message: text })) });

/** The registry is busy or broken for now. */
export class PassingFailure extends FetchFailure {}

/** The registries on loopback that turned out to speak no TLS, so that it is not tried for each repository. */
const plainHostsOf = memoized((_network: Network) => new Set<string>());

/** Requests to one repository on one host, logging in when the host asks for it. */
export class Session {
  readonly target: Repository;
  readonly network: Network;
  #base: URL;
  #login: Login | undefined;
  #authorization: string | undefined;
  #scopes: readonly string[];
  /** It has not asked for a login, and we have none for it. */
  #seemsOpen = false;

  constructor(target: Repository, context: Network, actions: 'pull' | 'pull,push' = 'pull') {
    const isPlain = settingsFor(target.registry, context).plainHttp || plainHostsOf(context).has(target.registry);
    const host = target.registry === DOCKER_HUB ? 'registry-1.docker.io' : target.registry;
    this.target = target;
    this.network = context;
    this.#scopes = [`repository:${target.repository}:${actions}`];
    this.#base = new URL(`${isPlain ? 'http' : 'https'}://${host}/v2/${target.repository}/`);
  }

  get(path: string, options: RequestOptions): Promise<HttpResponse> {
    return this.request(path, options, [200]);
  }

  /** `path` is relative to the repository. Any status but the `expected` ones is a failure. */
  async request(path: string, options: RequestOptions, expected: readonly number[]): Promise<HttpResponse> {
    const hasLoggedIn = this.#authorization !== undefined;
    let response = await this.#send(path, options);
    if (this.#isOwn(response, 401)) response = await this.#logInAndRepeat(response, path, options);
    else if (!hasLoggedIn && !expected.includes(response.status) && this.#isOwn(response, 403, 404))
      response = await this.#lookBehind(response, path, options);
    if (!expected.includes(response.status)) throw this.#failure(response);
    return response;
  }

  /** An answer from where a redirect led is not the registry's, and gets no credentials. */
  #isOwn({ status, url }: HttpResponse, ...statuses: readonly number[]): boolean {
    return statuses.includes(status) && url.origin === this.#base.origin;
  }

  /** Some registries show a stranger a private repository as missing. A login that fails leaves that answer standing. */
  async #lookBehind(refusal: HttpResponse, path: string, options: RequestOptions): Promise<HttpResponse> {
    try {
      return await this.#logInAndRepeat(refusal, path, options);
    } catch (error) {
      if (!(error instanceof FetchFailure || error instanceof InputError)) throw error;
      throw this.#failure(refusal, `no login: ${error.message.split('\n')[0]}`);
    }
  }

  async #logInAndRepeat(refusal: HttpResponse, path: string, options: RequestOptions): Promise<HttpResponse> {
    const stated = challengesIn(refusal);
    this.#authorization = await this.#answer(stated.length > 0 ? stated : await this.#ping());
    if (this.#authorization === undefined) return refusal;
    const response = await this.#send(path, options);
    // A registry may have its own name for what we ask, and says so when it refuses the token.
    const challenges = this.#isOwn(response, 401, 403) ? challengesIn(response) : [];
    const scope = bearerIn(challenges)?.parameters.get('scope');
    if (!scope || this.#scopes.includes(scope)) return response;
    this.#scopes = [scope, ...this.#scopes];
    this.#authorization = await this.#answer(challenges);
    return this.#send(path, options);
  }

  /** The root of the API says how to log in. */
  async #ping(): Promise<Challenge[]> {
    const response = await send({ url: new URL('/v2/', this.#base), maxBytes: MIB }, this.network);
    return this.#isOwn(response, 401) ? challengesIn(response) : [];
  }

  async #send(path: string, options: RequestOptions): Promise<HttpResponse> {
    const url = nextUrl(path, this.#base, this.network);
    const authorization = url.origin === this.#base.origin ? this.#authorization : undefined;
    try {
      return await send({ ...options, url, authorization }, this.network);
    } catch (error) {
      // A certificate that fails is never a reason to give up TLS.
      const hasNoTls = error instanceof ConnectionFailure && error.hasNoTls;
      if (!hasNoTls || url.protocol === 'http:' || !isLoopback(this.#base) || this.#login) throw error;
      this.#base = new URL(`http://${this.target.registry}${this.#base.pathname}`);
      const response = await this.#send(path, options);
      plainHostsOf(this.network).add(this.target.registry);
      return response;
    }
  }

  async #answer(challenges: readonly Challenge[]): Promise<string | undefined> {
    this.#login ??= await findLogin(this.target);
    this.#seemsOpen = challenges.length === 0 && !this.#login.credentials;
    const credentials = this.#login.credentials ?? {};
    if (credentials.registryToken) return `Bearer ${credentials.registryToken}`;
    const bearer = bearerIn(challenges);
    return bearer ? `Bearer ${await this.#token(bearer, credentials)}` : basicFrom(credentials);
  }

  async #token({ parameters }: Challenge, credentials: Credentials): Promise<string> {
    const url = nextUrl(parameters.get('realm') ?? '', this.#base, this.network);
    const service = parameters.get('service');
    const wanted = { service, scopes: this.#scopes };
    const ask = (request: HttpRequest): Promise<HttpResponse> => send({ ...request, maxBytes: MIB }, this.network);
    const { identityToken } = credentials;
    let response = identityToken ? await ask(refreshRequest(url, wanted, identityToken)) : undefined;
    // Not every token service speaks OAuth.
    if (!response || response.status === 404) response = await ask(tokenRequest(url, wanted, credentials));
    if (response.status !== 200) throw this.#failure(response);
    const answer = tokenView(jsonIn(response.body));
    const token = answer.access_token || answer.token;
    if (!token) throw new FetchFailure(`${url.host} sent no token`, "Check the registry's token service.");
    return token;
  }

  #failure(response: HttpResponse, account = this.#login?.account): FetchFailure {
    const detail = quotable(errorsView(jsonIn(response.body)).errors[0]?.message ?? '', this.#secrets());
    const cause = `${describeStatus(response)}${detail && `: ${detail}`}`;
    if (mayPassByStatus(response.status)) return new PassingFailure(cause, 'Try again later.');
    if (![401, 403, 404].includes(response.status)) return new FetchFailure(cause, "See the registry's log.");
    const whole = account ? `${cause} (${account})` : cause;
    const logIn = `log in with "docker login ${this.target.registry}" or "podman login"`;
    if (response.status !== 404) return new FetchFailure(whole, `Check the repository's name, and ${logIn}.`);
    const remedy = 'Check the repository, and the tag or digest.';
    return this.#seemsOpen ? new NotFound(cause, remedy) : new NotFound(whole, `${remedy} If it is private, ${logIn}.`);
  }

  #secrets(): string[] {
    const credentials = this.#login?.credentials ?? {};
    const sent = [this.#authorization, basicFrom(credentials)].map((header) => header?.split(' ')[1]);
    const { password, identityToken, registryToken } = credentials;
    return [password, identityToken, registryToken, ...sent].flatMap((secret) => secret ?? []);
  }
}

const challengesIn = ({ header }: HttpResponse): Challenge[] => parseChallenges(header('www-authenticate') ?? '');

function bearerIn(challenges: readonly Challenge[]): Challenge | undefined {
  return challenges.find(({ scheme, parameters }) => scheme === 'bearer' && parameters.has('realm'));
}

/** Some registries take a token as the user's name, with no password. */
function basicFrom({ username = '', password = '' }: Credentials): string | undefined {
  return username || password ? basicAuthorization(username, password) : undefined;
}

function refreshRequest(realm: URL, { service, scopes }: Wanted, identityToken: string): HttpRequest {
  const grant = { grant_type: 'refresh_token', refresh_token: identityToken, client_id: 'bindata' };
  const body = new URLSearchParams({ ...(service ? { service } : {}), scope: scopes.join(' '), ...grant }).toString();
  return { url: realm, method: 'POST', headers: { 'content-type': 'application/x-www-form-urlencoded' }, body };
}

function tokenRequest(realm: URL, { service, scopes }: Wanted, credentials: Credentials): HttpRequest {
  const url = new URL(realm);
  if (service) url.searchParams.set('service', service);
  url.searchParams.delete('scope');
  for (const scope of scopes) url.searchParams.append('scope', scope);
  return { url, authorization: basicFrom(credentials) };
}
