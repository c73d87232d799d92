import { connect, type Client } from '../../controller/kube/client.ts';
import { WarningFilter } from '../../controller/kube/warnings.ts';
import type { Installation } from '../../controller/model/installation.ts';
import { summarize } from '../../core/lists.ts';
import { FailedError } from '../../core/problems.ts';
import { labelOf, printProblems } from '../output.ts';
import { Progress } from '../progress.ts';
import { Interrupts } from './interrupts.ts';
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

/** A pass over more objects would keep a signal's handler waiting. Being killed loses nothing outside guarded work. */
const MOST_OBJECTS_FOR_HANDLERS = 5000;

type Manner = {
  readonly timeout?: number;
  readonly warnsOfDryRuns?: boolean;
  readonly writes?: boolean;
  /** The size of the payload that the command works through. */
  readonly objects?: number;
  /** The kubelet keeps the time, and the next controller is waiting for the Lease. */
  readonly isDaemon?: boolean;
};

function exitWith({ problems, exitCode }: FailedError): never {
  printProblems('error', problems);
  process.exit(exitCode);
}

/** Runs a command against the cluster. A timeout or signal stops its requests, and lets it release what it holds. */
export async function withSession<T>(
  flags: ClusterFlags & Manner,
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
  const interrupted = (): FailedError => new InterruptedError({ message: 'interrupted', remedy });
  const end = (): void => {
    if (flags.isDaemon) return;
    warnings.flush();
    progress.stop();
    exitWith(interrupted());
  };
  const interrupts = new Interrupts(() => stop.abort(interrupted()), end);
  const expire = (): void =>
    stop.abort(new FailedError({ message: `timed out${waitingFor && `: ${waitingFor}`}`, remedy }));
  const timer = flags.timeout === undefined ? undefined : setTimeout(expire, flags.timeout);
  if ((flags.objects ?? 0) <= MOST_OBJECTS_FOR_HANDLERS) interrupts.listen();
  try {
    return await work({ client: client.withGuard((it) => interrupts.guard(it)), progress, onWait, onDone, onLoss });
  } finally {
    clearTimeout(timer);
    interrupts.close();
    stop.abort();
    warnings.flush();
    progress.stop();
  }
}
