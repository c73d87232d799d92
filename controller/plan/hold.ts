import type { Inventory } from '../../core/generated/inventory.ts';
import { summarize } from '../../core/lists.ts';
import { UPDATE_TARGET_STAGE } from '../../core/names.ts';
import type { Payload } from '../../core/payload/payload.ts';
import { isSettledAt, obstacleIn } from '../compare/target.ts';
import { DATA_LOSS, type Block } from '../model/findings.ts';
import type { Installation } from '../model/installation.ts';
import { PAUSED_MESSAGE, REQUESTED, type Hold } from '../model/plan.ts';
import type { Records } from '../model/snapshot.ts';

export function holdOf(records: Records, blocks: readonly Block[]): Hold | undefined {
  const { installation, inventory, wanted } = records;
  const obstacle = obstacleIn(records);
  if (obstacle || !wanted || isSettledAt(wanted, inventory)) return obstacle;
  if (!blocks[0]) return records.abandoned ? undefined : requestedHold(installation, wanted);
  const messages = blocks.map((block) => block.message);
  return { cause: 'fault', reason: blocks[0].reason, message: summarize(messages, 20, '\n') };
}

/** What the inventory keeps of a block by the data check, for as long as the update has not begun. */
export function blockedUpdate(
  { installation, inventory, wanted }: Records,
  blocks: readonly Block[],
  isFrozen: boolean,
): Inventory['blocked'] {
  const { uid, requests } = installation;
  if (wanted && uid && blocks.some(({ reason }) => reason === DATA_LOSS)) {
    return { digest: wanted.index.digest, installationUid: uid, request: requests?.forVersion };
  }
  return isFrozen ? inventory.blocked : undefined;
}

function requestedHold(installation: Installation, { index }: Payload): Hold | undefined {
  const { stages, version } = index;
  const gate = installation.updateTargetStage;
  const beforeGate = gate === undefined ? stages.length : stages.findIndex(({ name }) => name === gate) + 1;
  const beforePause = installation.deploymentStage ? stages.filter((stage) => stage.infrastructure).length : Infinity;
  const openStages = Math.min(beforeGate, beforePause);
  const next = stages[openStages]?.name;
  if (next === undefined) return undefined;
  const gated =
    `Update to ${version} is held after stage ${gate}. ` +
    `To go on, run "bindata promote", or set the annotation ${UPDATE_TARGET_STAGE} to ${next} or a later stage, or remove it`;
  const isPause = beforePause <= beforeGate;
  return { cause: 'asked', reason: REQUESTED, openStages, isPause, message: isPause ? PAUSED_MESSAGE : gated };
}
