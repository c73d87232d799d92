import { runDaemon } from '../../controller/daemon/daemon.ts';
import { preferSmallHeap } from '../../controller/daemon/memory.ts';
import type { Address } from '../../controller/daemon/probes.ts';
import { readPayload } from '../../io/payload-folder.ts';
import type { ClusterFlags } from './options.ts';
import { withSession } from './session.ts';

export type ControllerFlags = ClusterFlags & {
  payload: string;
  listen: Address;
  bootstrap?: boolean;
  recheckInterval: number;
  waitTimeout: number;
  progressDeadline: number;
  leaseDuration: number;
  logLevel: string;
};

export async function runController(flags: ControllerFlags): Promise<void> {
  preferSmallHeap();
  const payload = readPayload(flags.payload);
  await withSession({ ...flags, isDaemon: true }, ({ client }) =>
    runDaemon(client, payload, {
      listen: flags.listen,
      logLevel: flags.logLevel,
      bootstrap: flags.bootstrap === true,
      recheckMs: flags.recheckInterval,
      waitTimeoutMs: flags.waitTimeout,
      progressDeadlineMs: flags.progressDeadline,
      leaseDurationMs: flags.leaseDuration,
    }),
  );
}
