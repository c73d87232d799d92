import type { Condition } from '../../core/generated/installation.ts';

/** A condition before it has its generation and the time of its last transition. */
export type DraftCondition = Pick<Condition, 'type' | 'status' | 'reason' | 'message'>;

/** The API server refuses more than 32,768 bytes, and a character may take four. */
const LONGEST_MESSAGE = 8000;

export function draft(type: string, holds: boolean | undefined, reason: string, message: string): DraftCondition {
  return { type, status: holds === undefined ? 'Unknown' : holds ? 'True' : 'False', reason, message };
}

export function clipped(message: string): string {
  return message.length > LONGEST_MESSAGE
    ? `${message.slice(0, LONGEST_MESSAGE).replace(/[\ud800-\udbff]$/, '')}…`
    : message;
}

export function findCondition(conditions: readonly Condition[] | undefined, type: string): Condition | undefined {
  return conditions?.find((condition) => condition.type === type);
}

export function isTrue(conditions: readonly Condition[] | undefined, type: string): boolean {
  return findCondition(conditions, type)?.status === 'True';
}

export function toConditions(
  drafts: readonly DraftCondition[],
  before: readonly Condition[] | undefined,
  observedGeneration: number,
  now: number,
): Condition[] {
  const timestamp = new Date(now).toISOString().replace(/\.\d+Z$/, 'Z');
  return drafts.map((drafted) => {
    const earlier = findCondition(before, drafted.type);
    const lastTransitionTime = earlier?.status === drafted.status ? earlier.lastTransitionTime : timestamp;
    return { ...drafted, message: clipped(drafted.message), observedGeneration, lastTransitionTime };
  });
}
