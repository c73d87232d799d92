import { uninstall } from '../../controller/commands/uninstall.ts';
import { counted } from '../../core/lists.ts';
import { describeRef, type ObjectRef } from '../../core/kube/object.ts';
import { printJson, printProblems, printResult } from '../output.ts';
import type { ClusterFlags, FormatFlag, WaitFlags } from './options.ts';
import { withSession } from './session.ts';

export type UninstallFlags = ClusterFlags & FormatFlag & WaitFlags & { deleteCrds?: boolean };

export async function runUninstall(name: string, flags: UninstallFlags): Promise<void> {
  const removed: ObjectRef[] = [];
  const { keptCrds, notices } = await withSession(flags, ({ client, progress, onWait }) =>
    uninstall(client, name, {
      deleteCrds: flags.deleteCrds === true,
      leaseDurationMs: flags.leaseDuration,
      onWait,
      onRemoved: (ref) => {
        removed.push({ apiVersion: ref.apiVersion, kind: ref.kind, namespace: ref.namespace, name: ref.name });
        progress.update(`removed ${describeRef(ref)}`);
      },
    }),
  );
  const kept = keptCrds.length > 0 ? ` Kept: ${counted(keptCrds.length, 'CRD')}, with all custom resources.` : '';
  printProblems('warning', notices);
  if (flags.format === 'json') printJson({ name, removed, keptCrds, notices });
  else printResult(`${name} is uninstalled.${kept}`);
}
