import { pino, type Logger } from 'pino';
import type { Payload } from '../../core/payload/payload.ts';
import { InputError, messageOf, ProblemError } from '../../core/problems.ts';
import { ensureHome, ensureInstallation } from '../bootstrap.ts';
import { mayPassByItself } from '../commands/foreground.ts';
import { Engine, type EngineOptions, type Pass } from '../engine.ts';
import type { Client } from '../kube/client.ts';
import { hasCode } from '../kube/errors.ts';
import { Lease, LeaseLostError } from '../kube/lease.ts';
import { isTrue } from '../status/conditions.ts';
import { publishStatus, readInstallation } from '../state/status.ts';
import { faultStatus } from '../status/status.ts';
import { backoff, sleep } from '../../io/retry.ts';
import { validities } from '../compare/trust.ts';
import { Departure } from './departure.ts';
import { EventRecorder } from './event-recorder.ts';
import { releaseMemory } from './memory.ts';
import { Metrics } from './metrics.ts';
import { reportIfMisplaced } from './misplaced.ts';
import { serveProbes, type Address } from './probes.ts';

export type DaemonOptions = Pick<EngineOptions, 'recheckMs' | 'waitTimeoutMs' | 'progressDeadlineMs'> & {
  readonly listen: Address;
  readonly leaseDurationMs: number;
  readonly logLevel: string;
  /** Create what install/ would, to run outside the cluster. */
  readonly bootstrap: boolean;
};

type Daemon = {
  readonly payload: Payload;
  readonly options: DaemonOptions;
  readonly log: Logger;
  readonly metrics: Metrics;
};

/** One failed pass is no news. After this many in a row, the status must stop claiming what it cannot know. */
const FAILURES_BEFORE_STATUS = 3;

async function reportFault(
  client: Client,
  { payload, metrics, options }: Daemon,
  error: unknown,
  since: number,
): Promise<void> {
  const installation = await readInstallation(client, payload.index.name);
  if (!installation) return;
  const state = mayPassByItself(error) && Date.now() - since < options.progressDeadlineMs ? 'Reconciling' : 'Stalled';
  const reason = error instanceof InputError ? 'UnreadableRecords' : hasCode(error, 403) ? 'MissingRights' : 'Error';
  const status = faultStatus(installation, { state, reason, message: messageOf(error) }, Date.now());
  metrics.show(status);
  await publishStatus(client, installation, status);
}

const isResting = (pass: Pass | undefined): boolean =>
  !pass || (pass.isQuiet && !isTrue(pass.status.conditions, 'Reconciling'));

async function runPasses(client: Client, engine: Engine, departure: Departure, daemon: Daemon): Promise<void> {
  const { options, log, metrics } = daemon;
  let [wasResting, failingSince] = [false, 0];
  for (let failures = 0; !client.signal.aborted;) {
    const endPass = metrics.passes.startTimer();
    try {
      const pass = await engine.pass();
      if (pass) metrics.showCertificates(validities(pass.plan.target, pass.snapshot));
      else {
        metrics.show(undefined);
        await departure.follow();
      }
      endPass({ result: 'success' });
      failures = 0;
      if (isResting(pass) && !wasResting) releaseMemory();
      wasResting = isResting(pass);
      await engine.rest(pass);
    } catch (error) {
      if (client.signal.aborted) break;
      endPass({ result: 'error' });
      log.error(error instanceof ProblemError ? {} : { err: error }, messageOf(error));
      if (++failures === 1) failingSince = Date.now();
      if (failures >= FAILURES_BEFORE_STATUS)
        await reportFault(client, daemon, error, failingSince).catch(() => undefined);
      await sleep(backoff(failures, 100, Math.min(options.recheckMs, 30_000)), client.signal);
    }
  }
}

async function lead(leader: Client, daemon: Daemon): Promise<void> {
  const { payload, options, log, metrics } = daemon;
  const recorder = new EventRecorder(leader, log);
  const client = leader.withWarnings((warning) => recorder.warning(warning));
  const departure = new Departure(client, payload.index, log);
  const engine = new Engine(client, payload, {
    ...options,
    waitMode: 'wait',
    permits: {},
    writesPreinstalled: false,
    retainsRoles: payload.index.controller?.rbac === 'managed',
    onInstallation: () => departure.noteInstallation(),
    onResult: (result) => (recorder.step(result), metrics.countStep(result)),
    onStatus: (status, installation) => (recorder.status(status, installation), metrics.show(status)),
  });
  if (options.bootstrap) await ensureInstallation(client, payload, {});

  await runPasses(client, engine, departure, daemon);
  engine.stop();
  if (client.signal.reason instanceof LeaseLostError) return;
  await departure
    .releaseIfRemoved(engine.inventory)
    .catch((error: unknown) => log.warn(`Secrets may keep our finalizer: ${messageOf(error)}`));
}

/** One try for the Lease, and if that succeeds, all the time as the leader. Gives the other holder if there is one. */
async function tryLeading(
  client: Client,
  lease: Lease,
  daemon: Daemon,
  onClaim: () => void,
): Promise<string | undefined> {
  const { payload, options, log, metrics } = daemon;
  if (options.bootstrap) await ensureHome(client, payload);
  const holder = await lease.claim();
  onClaim();
  if (holder !== undefined) return holder;
  log.info('leading');
  metrics.leader.set(1);
  await lease.hold(client, (leader) => lead(leader, daemon));
  if (!client.signal.aborted) log.warn('lost the Lease');
  return undefined;
}

async function whyNotLeading(error: unknown, client: Client, { index }: Payload): Promise<string> {
  const misplaced = hasCode(error, 403) ? await reportIfMisplaced(client, index).catch(() => undefined) : undefined;
  const hint = hasCode(error, 404) ? '. Apply the install/ folder of the payload, or pass --bootstrap' : '';
  return misplaced ?? `${messageOf(error)}${hint}`;
}

/** Runs until the client is stopped. Losing the Lease only makes it a standby. */
export async function runDaemon(client: Client, payload: Payload, options: DaemonOptions): Promise<void> {
  const { name, namespace, version } = payload.index;
  const formatters = { level: (level: string) => ({ level }) };
  const settings = { level: options.logLevel, base: { installation: name }, timestamp: pino.stdTimeFunctions.isoTime };
  // Left to itself, pino writes past process.stdout, and nobody would hear of a full disk.
  const log = pino({ ...settings, formatters }, process.stdout);
  const metrics = new Metrics(name);
  const lease = new Lease(client, {
    installation: name,
    namespace,
    role: 'controller',
    durationMs: options.leaseDurationMs,
  });
  let isReady = false;
  const server = await serveProbes(options.listen, metrics.registry, () => isReady);
  log.info({ ...client.place, version, digest: payload.index.digest, address: server.address() }, 'started');

  let lastHolder: string | undefined;
  while (!client.signal.aborted) {
    try {
      const holder = await tryLeading(client, lease, { payload, options, log, metrics }, () => (isReady = true));
      if (holder !== undefined && holder !== lastHolder) log.info({ holder }, 'standing by');
      lastHolder = holder;
    } catch (error) {
      isReady = false;
      if (!client.signal.aborted) log.error(await whyNotLeading(error, client, payload));
    }
    metrics.leader.set(0);
    metrics.show(undefined);
    await sleep(backoff(0, lease.retryMs, lease.retryMs), client.signal);
  }
  server.close().closeAllConnections();
  log.info('stopped');
}
