import type { Condition } from '../../core/generated/installation.ts';

export type Finding = Pick<Condition, 'type' | 'status' | 'reason' | 'message'>;

/** The API server refuses more than 32,768 bytes, and a character may take four. */
const LONGEST_MESSAGE = 8000;

export function finding(type: string, holds: boolean | undefined, reason: string, message: string): Finding {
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
  findings: readonly Finding[],
  before: readonly Condition[] | undefined,
  observedGeneration: number,
  now: number,
): Condition[] {
  const timestamp = new Date(now).toISOString().replace(/\.\d+Z$/, 'Z');
  return findings.map((found) => {
    const earlier = findCondition(before, found.type);
    const lastTransitionTime = earlier?.status === found.status ? earlier.lastTransitionTime : timestamp;
    return { ...found, message: clipped(found.message), observedGeneration, lastTransitionTime };
  });
}
