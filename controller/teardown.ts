import type { Notice } from '../core/generated/installation.ts';
import { FailedError } from '../core/problems.ts';
import { apply } from './apply/apply.ts';
import type { Tools } from './apply/step.ts';
import { removalCommand } from './compare/retention.ts';
import { DATA_LOSS } from './model/findings.ts';
import type { Result, Step } from './model/step.ts';
import type { Deletions, Removal } from './plan/uninstall.ts';

type OnResult = (result: Result) => void;

/** For an object that has come to hold data since the plan was made. It stays, as the next plan would have it. */
export function lateNotice({ step, failure }: Result): Notice | undefined {
  if (failure?.reason !== DATA_LOSS) return undefined;
  return { reason: 'Kept', message: `${failure.message}. To remove it, run: ${removalCommand(step.ref)}` };
}

/** Goes on past an object that may not be deleted, and then fails with all such. */
export async function applyDeletions(
  { objects, refusals }: Deletions,
  installation: string,
  tools: Tools,
  onResult: OnResult,
): Promise<void> {
  const results = (await apply(objects, tools, onResult)).filter((result) => !lateNotice(result));
  const refused = [...refusals, ...results.flatMap(({ failure }) => failure?.message ?? [])];
  const remedy = `Run "bindata uninstall ${installation}" with an account that may delete it.`;
  if (refused.length > 0) throw new FailedError(refused.map((message) => ({ message, remedy })));
}

export async function tearDown(
  removal: Removal,
  installation: string,
  tools: Tools,
  onResult: OnResult,
): Promise<void> {
  await applyDeletions(removal, installation, tools, onResult);
  await apply(removal.records, tools, onResult);
}

export const isRemoval = ({ step, failure }: Result<Step>): boolean =>
  !failure && (step.action === 'delete' || step.action === 'deleteCrd');
