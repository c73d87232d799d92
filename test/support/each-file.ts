// Runs before each test file, also where files share their modules.
import { afterAll } from 'vitest';
import { removeScratch } from './cli.ts';

afterAll(removeScratch);
