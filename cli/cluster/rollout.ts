import { rollout } from '../../controller/commands/rollout.ts';
import { findCondition } from '../../controller/status/conditions.ts';
import { FailedError } from '../../core/problems.ts';
import { printJson, printResult } from '../output.ts';
import type { ClusterFlags, FormatFlag, WaitFlags } from './options.ts';
import { noteAllowedLoss, withSession } from './session.ts';

export type RolloutFlags = ClusterFlags & FormatFlag & WaitFlags & { operators?: string[]; limit?: string };

export async function runRollout(installation: string, flags: RolloutFlags): Promise<void> {
  const spec = { installation, operators: flags.operators, limit: flags.limit };
  const { name, status } = await withSession({ ...flags, writes: true }, (session) =>
    rollout(session.client, spec, {
      leaseDurationMs: flags.leaseDuration,
      onWait: session.onWait,
      onStatus: (_status, current) => noteAllowedLoss(session, current),
    }),
  );
  const ready = findCondition(status.conditions, 'Ready');
  if (flags.format === 'json') printJson({ name, spec, status });
  if (ready?.status !== 'True') throw new FailedError({ message: `Rollout ${name} failed: ${ready?.message}` });
  if (flags.format !== 'json') printResult(`Rollout ${name} finished. ${ready.message}`);
}
