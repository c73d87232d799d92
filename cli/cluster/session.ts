import { connect, type Client } from '../../controller/kube/client.ts';
import { WarningFilter } from '../../controller/kube/warnings.ts';
import type { Installation } from '../../controller/model/installation.ts';
import { summarize } from '../../core/lists.ts';
import { FailedError } from '../../core/problems.ts';
import { labelOf } from '../output.ts';
import { Progress } from '../progress.ts';
import type { ClusterFlags } from './options.ts';

export type Session = {
  readonly client: Client;
  readonly progress: Progress;
  readonly onWait: (message: string) => void;
  /** Told what to advise if the command is cut short, once running it again would do something else. */
  readonly onDone: (remedy: string) => void;
  /** Told before work that cannot be undone, with what to say of it if the command is cut short. */
  readonly onLoss: (sentence: string) => void;
};

export class InterruptedError extends FailedError {}

/** For a command that runs the engine with this Installation's settings. */
export function noteAllowedLoss({ onLoss }: Session, { spec: { allowDataLoss = [] } }: Installation): void {
  if (allowDataLoss.length > 0) onLoss(`Data of ${summarize(allowDataLoss)} may be gone, as allowDataLoss permits`);
}

/** Said before anything else, since the current context is easily another than one thinks. */
export function nameCluster({ place: { cluster, context, server } }: Client): void {
  process.stderr.write(`Cluster ${cluster === undefined ? server : `${cluster} (${server}), context ${context}`}\n`);
}

/** Runs a command against the cluster. A timeout or signal stops its requests, and lets it release what it holds. */
export async function withSession<T>(
  flags: ClusterFlags & { timeout?: number; warnsOfDryRuns?: boolean; writes?: boolean },
  work: (session: Session) => Promise<T>,
  cluster: Client = connect(flags),
): Promise<T> {
  const stop = new AbortController();
  const progress = new Progress();
  if (flags.writes) nameCluster(cluster);
  const warnings = new WarningFilter((message) => progress.log(`${labelOf('warning')} ${message}`));
  const client = cluster.until(stop.signal).withWarnings((warning) => {
    if (!warning.isDryRun || flags.warnsOfDryRuns) warnings.hear(warning);
  });
  let waitingFor = '';
  const onWait = (message: string): void => progress.update((waitingFor = message));

  let remedy = 'Nothing is lost: run the command again to go on.';
  const onLoss = (sentence: string): void => void (remedy = `${sentence}. Run the command again to go on.`);
  const onDone = (advice: string): void => void (remedy = advice);
  const interrupt = (): void => stop.abort(new InterruptedError({ message: 'interrupted', remedy }));
  const expire = (): void =>
    stop.abort(new FailedError({ message: `timed out${waitingFor && `: ${waitingFor}`}`, remedy }));
  const timer = flags.timeout === undefined ? undefined : setTimeout(expire, flags.timeout);
  process.once('SIGINT', interrupt).once('SIGTERM', interrupt);
  try {
    return await work({ client, progress, onWait, onDone, onLoss });
  } finally {
    clearTimeout(timer);
    process.off('SIGINT', interrupt).off('SIGTERM', interrupt);
    stop.abort();
    warnings.flush();
    progress.stop();
  }
}
