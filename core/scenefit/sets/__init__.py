"""Questions about two sets of scenes: do they differ, and which scenes would make them alike?"""
