import type { buildConnector, Dispatcher } from 'undici';
import { memoized, once } from '../core/memoized.ts';
import { trustFor } from './authorities.ts';
import type { Network } from './context.ts';
import { SILENCE_LIMIT_MS } from './limits.ts';
import { proxyFor } from './proxy.ts';
import { Route, type Way } from './route.ts';

export type ChannelRequest = Pick<
  Dispatcher.RequestOptions,
  'path' | 'method' | 'body' | 'signal' | 'headersTimeout' | 'reset'
> & {
  readonly headers: Readonly<Record<string, string | undefined>>;
};

/** Sends requests to one origin, over connections that it keeps. */
export type Channel = (request: ChannelRequest) => Promise<Dispatcher.ResponseData>;

const TIMEOUTS = { headersTimeout: SILENCE_LIMIT_MS, bodyTimeout: SILENCE_LIMIT_MS };

export async function openChannel(url: URL, network: Network): Promise<Channel> {
  const proxy = proxyFor(url);
  const secureContext = url.protocol === 'https:' ? trustFor(url.host, network) : undefined;
  // Loading it takes time and memory that a run from the cache should not spend.
  const undici = await import('./undici.js');
  const connect = undici.buildConnector({ secureContext, timeout: SILENCE_LIMIT_MS });
  if (!proxy) {
    const pool = new undici.Pool(url.origin, { ...TIMEOUTS, connect });
    return (request) => pool.request(request);
  }

  const proxyTls = once(() => ({ secureContext: trustFor(proxy.url.host, network) }));
  const route = new Route(url, proxy, { timeoutMs: SILENCE_LIMIT_MS, proxyTls });
  const poolOf = memoized((way: Way) => new undici.Pool(url.origin, { ...TIMEOUTS, connect: over(way, connect) }));
  return ({ path, headers, ...rest }) =>
    route.send(
      (way) => poolOf(way).request({ ...rest, path: way.prefix + path, headers: { ...headers, ...way.headers } }),
      ({ body }) => void body.dump(),
    );
}

function over(way: Way, secure: buildConnector.connector): buildConnector.connector {
  return (options, done) =>
    void way
      .open()
      .then((socket) =>
        options.protocol === 'https:' ? secure({ ...options, httpSocket: socket }, done) : done(null, socket),
      )
      .catch((error: Error) => done(error, null));
}
