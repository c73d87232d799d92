import type { IncomingMessage, ServerResponse } from 'node:http';
import { createServer, type Server } from 'node:https';
import { json } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { createSecureContext } from 'node:tls';
import { expect, onTestFinished } from 'vitest';
import { isSelectedByService } from '../../core/kube/selectors.ts';
import { Api } from '../../scripts/cluster/api.ts';
import { ControlLoop } from '../../scripts/cluster/control-loop.ts';
import type { TestCluster } from './cluster.ts';

const CERT_DIR = '/tmp/k8s-webhook-server/serving-certs';
const ADMITTED = 'admitted by the Pod';

export type PodWebhook = {
  /** The paths that the operator reads. */
  cert?: string;
  key?: string;
  /** Gives an object in another version. By default only its apiVersion changes. */
  convert?: (object: any, apiVersion: string) => object;
};

/**
 * Plays the operator behind a Service for the rest of the test. It admits everything and converts, over TLS, with the
 * files of the Service's ready Pods in turn. It follows the Service, which need not exist yet. With no kube-proxy it
 * listens on the Service's own address and port, so give the Service a port above 1023.
 */
export async function serveFromPods(cluster: TestCluster, namespace: string, name: string, options: PodWebhook = {}) {
  const { cert = `${CERT_DIR}/tls.crt`, key = `${CERT_DIR}/tls.key`, convert = (object) => object } = options;
  const loop = new ControlLoop(new Api(cluster.access, 'pod-webhook'));
  const services = await loop.watch(`/api/v1/namespaces/${namespace}/services`);
  const specOf = (): any => services.get(`${namespace}/${name}`)?.['spec'];
  const servers = new Map<string, Server>();
  let turn = 0;

  function SNICallback(_host: string, done: (error: Error | null, context?: any) => void) {
    const pods = cluster
      .readyPods()
      .filter(({ pod }) => pod.metadata.namespace === namespace && isSelectedByService(pod, specOf()?.selector));
    const files = pods[turn++ % pods.length]?.files;
    if (!files?.has(cert) || !files.has(key)) done(new Error('no ready Pod has a certificate'));
    else done(null, createSecureContext({ cert: files.get(cert), key: files.get(key) }));
  }

  async function answer(incoming: IncomingMessage, reply: ServerResponse) {
    const { request, ...review } = (await json(incoming)) as any;
    const { uid, objects, desiredAPIVersion: apiVersion } = request;
    const convertedObjects = objects?.map((object: any) => ({ ...convert(object, apiVersion), apiVersion }));
    const response = objects
      ? { uid, result: { status: 'Success' }, convertedObjects }
      : { uid, allowed: true, warnings: request.dryRun ? [ADMITTED] : [] };
    // A connection that stayed open would hide a certificate that is no longer trusted.
    reply.writeHead(200, { 'content-type': 'application/json', connection: 'close' });
    reply.end(JSON.stringify({ ...review, response }));
  }

  loop.start(() => {
    const { clusterIP, ports = [] } = specOf() ?? {};
    for (const { port } of ports) {
      if (servers.has(`${clusterIP}:${port}`)) continue;
      expect(clusterIP).toMatch(/^127\./);
      const server = createServer({ SNICallback }, (...call) => void answer(...call).catch(() => {}));
      servers.set(`${clusterIP}:${port}`, server.listen(port, clusterIP));
    }
    return [];
  });
  onTestFinished(() => {
    loop.stop();
    for (const server of servers.values()) server.close().closeAllConnections();
  });
}

export type Calls = {
  /** The path of a resource in its stored version, whose update a webhook admits. */
  admission: string;
  /** The path of a resource in another version. */
  conversion: string;
};

/** `isUnchecked` marks an update that passed because no webhook was asked. */
export type Failure = { call: keyof Calls; at: number; message: string; isUnchecked?: boolean };

/** Calls admission and conversion through the API server, round after round, until `stop` or the end of the test. */
export function keepCalling(cluster: TestCluster, paths: Calls) {
  const api = new Api(cluster.access, 'webhook-caller');
  const failures: Failure[] = [];
  const state = { rounds: 0, goodInARow: 0, isStopped: false };

  async function attempt(call: keyof Calls) {
    const at = Date.now();
    const reply = await (call === 'admission'
      ? api.open('PATCH', `${paths.admission}?dryRun=All`, { metadata: { labels: { called: 'yes' } } })
      : api.open('GET', paths.conversion));
    const { message } = (await json(reply)) as any;
    const isUnchecked = call === 'admission' && !reply.headers.warning?.includes(ADMITTED);
    if (reply.statusCode !== 200) failures.push({ call, at, message });
    else if (isUnchecked) failures.push({ call, at, message: 'no webhook was asked', isUnchecked });
  }

  const running = (async () => {
    while (!state.isStopped) {
      const before = failures.length;
      await Promise.all([attempt('admission'), attempt('conversion')]);
      state.rounds += 1;
      state.goodInARow = failures.length === before ? state.goodInARow + 1 : 0;
      // Leaves some of a small machine to the program under test.
      await setTimeout(20);
    }
  })();

  async function stop() {
    state.isStopped = true;
    await running;
    api.disconnect();
    return failures;
  }
  onTestFinished(async () => {
    await stop();
  });

  return {
    failures,
    stop,
    /** Resolves once this many rounds in a row, all begun after now, have had no failure. */
    async untilAnswered(rounds = 5) {
      const from = state.rounds + 1;
      await expect.poll(() => Math.min(state.goodInARow, state.rounds - from)).toBeGreaterThanOrEqual(rounds);
    },
  };
}
