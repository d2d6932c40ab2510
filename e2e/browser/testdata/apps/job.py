import threading

from pyspark import SparkContext

context = SparkContext()
context.setJobDescription("Count to ten")
context.range(10).count()
threading.Event().wait()  # the UI ends with the job
