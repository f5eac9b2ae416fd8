"""One module for each published figure, named PAPER_FIGURE. From the table of a reproduction, its
grid() gives the figure's numbers, draw() the figure, and judge() the rows of claims.csv."""
